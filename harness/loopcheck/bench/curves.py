"""The workloads: for each size a case, and the part of its run that counts."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, Literal

from loopcheck_strategies.actions import Send, move
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.workflow import (
    Ask,
    Block,
    Condition,
    Const,
    ForEach,
    If,
    Parallel,
    Ref,
    Repeat,
    Task,
    Workflow,
)

TIMED_CYCLES: Final = 3
"""A pausing case ends with this many resumes, cold if the engine can, each of which leads to another pause."""

_BODY_TASKS: Final = 5
_POWERS: Final = (10, 100, 1_000, 10_000)
_ITEM: Final = Ref("item", "loop1")
_fresh_numbers = itertools.count(1)


@dataclass(frozen=True)
class Curve:
    name: str
    timed: Literal["open", "start", "cycle", "record"]
    unit: str
    size_is: str
    sizes: tuple[int, ...]
    case: Callable[[int, Capabilities], Case]
    base_size: int = 0
    """The work that every case has, whatever its size, in the same measure."""


def _chain(length: int, first: Ref | None = _ITEM, prefix: str = "task") -> Block:
    """Tasks, each of which reads the one before."""
    reads = [(first,) if first else (), *((Ref("output", f"{prefix}{n}"),) for n in range(length - 1))]
    return tuple(Task(f"{prefix}{n}", reads[n]) for n in range(length))


def _loop(iterations: int, body: Block, name: str = "loop1") -> Block:
    return (ForEach(name, Const(list(range(iterations))), body),)


def _straight(iterations: int, _: Capabilities) -> Case:
    return Case(Workflow(_loop(iterations, _chain(_BODY_TASKS))))


def _branches(iterations: int, _: Capabilities) -> Case:
    branch = If("if1", Condition(_ITEM, 0), _chain(2, prefix="rare"), _chain(2, prefix="usual"))
    return Case(Workflow(_loop(iterations, (*_chain(2), branch, Task("join1")))))


def _nested(iterations: int, _: Capabilities) -> Case:
    return Case(Workflow(_loop(iterations // 10, _loop(10, _chain(_BODY_TASKS)), "outer1")))


def _wide_join(width: int, _: Capabilities) -> Case:
    fork = Parallel("parallel1", tuple((Task(f"arm{n}"),) for n in range(width)))
    return Case(Workflow((Task("fork1"), fork, Task("join1"))))


def _surrounded(tasks: int, _: Capabilities) -> Case:
    return Case(Workflow((*_chain(tasks, None, "outer"), *_loop(100, _chain(_BODY_TASKS)))))


def _unseen(tasks: int, _: Capabilities) -> Case:
    """A workflow that no adapter can have cached."""
    return Case(Workflow((Task(f"fresh{next(_fresh_numbers)}"), *_chain(tasks - 1, None))))


def _pausing(iteration: int, depth: int, capabilities: Capabilities) -> Case:
    features, passes = capabilities.features, iteration + TIMED_CYCLES
    ask: Block = (Ask("ask1"),)
    body: Block = (Repeat("loop1", passes, ask),) if "repeat" in features else _loop(passes, ask)
    for level in range(1, depth):
        body = _loop(1, body, f"outer{level}")
    send: Send = "id" if "by-id" in features else "bare"
    warm = move(send)
    timed = move(send, cold="cold" in features)
    return Case(Workflow(body), Script(moves=(*[warm] * (iteration - 1), *[timed] * TIMED_CYCLES, warm)))


def _late_pause(iteration: int, capabilities: Capabilities) -> Case:
    return _pausing(iteration, 1, capabilities)


def _deep_pause(depth: int, capabilities: Capabilities) -> Case:
    return _pausing(1, depth, capabilities)


CURVES: Final = (
    Curve("dispatch", "start", "task", "iterations", _POWERS, _straight),
    Curve("branches", "start", "task", "iterations", _POWERS, _branches),
    Curve("nested loops", "start", "task", "iterations", _POWERS, _nested),
    Curve("wide join", "start", "task", "branches", (4, 16, 64, 256), _wide_join),
    Curve("surrounded loop", "start", "task", "outer tasks", (10, 100, 1_000), _surrounded, 100 * _BODY_TASKS),
    Curve("load", "open", "task", "tasks", (10, 100, 1_000), _unseen),
    Curve("read the record", "record", "task", "iterations", _POWERS, _straight),
    Curve("late resume", "cycle", "resume", "iteration", (1, *_POWERS), _late_pause, TIMED_CYCLES),
    Curve("deep resume", "cycle", "resume", "loops deep", (1, 2, 4, 8), _deep_pause, TIMED_CYCLES),
)
