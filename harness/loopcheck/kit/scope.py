"""The scope is one flat JSON object that the engine carries. This module writes the source that reads and writes it.

Names are unique in a case, so no two keys clash. No statement changes a value in place, so a shallow copy is enough.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from loopcheck.contract.messages import Pending
from loopcheck.errors import AdapterError
from loopcheck.kit.source import listed
from loopcheck_strategies.analysis import may_skip_result
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import (
    Attempt,
    Block,
    Call,
    Condition,
    Const,
    ForEach,
    Parallel,
    Ref,
    Repeat,
    Set,
    Stop,
    Subworkflow,
    Value,
    Workflow,
    walk,
)

Loop: TypeAlias = ForEach | Repeat


def key(ref: Ref) -> str:
    return ref.name if ref.source in ("output", "variable") else f"{ref.name}.{ref.source}"


def slot(name: str, part: str = "") -> str:
    return f"scope[{f'{name}.{part}' if part else name!r}]"


def read(value: Value) -> str:
    return repr(value.value) if isinstance(value, Const) else slot(key(value))


def holds(condition: Condition) -> str:
    return f"{read(condition.ref)} == {condition.equals!r}"


@dataclass(frozen=True)
class Site:
    """The loops and calls around a step, outermost first. A sub-workflow is written once for each call of it."""

    around: tuple[Loop | Call, ...] = ()

    def inside(self, container: Loop | Call) -> "Site":
        return Site((*self.around, container))

    def name(self, step: str) -> str:
        """An identifier that tells the step from its copies in other calls."""
        return "_".join([*(outer.id for outer in self.around if isinstance(outer, Call)), step])

    def label(self, step: str) -> str:
        """Source for a list that is unique in a run: the step, then texts for its lane and numbers for iterations."""
        return listed([repr(step), *(_lane_part(outer) or slot(outer.id, "index") for outer in self.around)])

    @property
    def lane(self) -> str:
        return listed(filter(None, map(_lane_part, self.around)))

    @property
    def path(self) -> str:
        return listed(f"[{it.id!r}, {0 if isinstance(it, Call) else slot(it.id, 'index')}]" for it in self.around)


def _lane_part(container: Loop | Call) -> str | None:
    if isinstance(container, Call):
        return repr(container.id)
    return slot(container.id, "item") if isinstance(container, ForEach) and container.concurrent else None


def pending(label: Sequence[Json], id: str | None = None) -> Pending:
    """The open ask that has this label."""
    return Pending(label[0], id, tuple(part for part in label[1:] if isinstance(part, str)))


def declare(variables: Mapping[str, Json]) -> list[str]:
    return [f"{slot(name)} = {value!r}" for name, value in variables.items()]


def assign(step: Set) -> str:
    return f"{slot(step.variable)} {'+=' if step.add else '='} {read(step.value)}"


def _stops(block: Block) -> bool:
    return any(isinstance(it, Stop) or (it.kind == "if" and any(map(_stops, it.blocks))) for it in block)


def enter_loop(loop: Loop) -> list[str]:
    collects = isinstance(loop, ForEach) and loop.collect
    return [f"{slot(loop.id)} = []"] * collects + [f"{slot(loop.id, 'stop')} = False"] * _stops(loop.body)


def stop(site: Site) -> str:
    return f"{slot(site.around[-1].id, 'stop')} = True"


def keep_result(loop: Loop) -> list[str]:
    if may_skip_result(loop):
        raise AdapterError("the kit's scope cannot hold a missing value, so leave out the feature `skipped-result`")
    if loop.result is None:
        return []
    collects = isinstance(loop, ForEach) and loop.collect
    return [f"{slot(loop.id)} = {f'[*{slot(loop.id)}, {read(loop.result)}]' if collects else read(loop.result)}"]


def ends_early(loop: Loop) -> str:
    """Source for whether the iteration that just ran is the last, though more could follow. Empty if it never is."""
    until = [holds(loop.until)] if isinstance(loop, Repeat) and loop.until else []
    return " or ".join([slot(loop.id, "stop")] * _stops(loop.body) + until)


def enter_call(call: Call, called: Subworkflow) -> list[str]:
    return [f"{slot(called.name, 'input')} = {read(call.input)}", *declare(called.variables)]


def leave_call(call: Call, called: Subworkflow, inner: str = "scope") -> list[str]:
    return [f"{slot(call.id)} = {inner}[{key(called.result)!r}]"] if called.result else []


def _written(block: Block) -> list[str]:
    return list(dict.fromkeys(step.variable for step in walk(block) if isinstance(step, Set)))


def remember(attempt: Attempt) -> list[str]:
    return [f"{slot(attempt.id, name)} = {slot(name)}" for name in _written(attempt.body)]


def undo(attempt: Attempt) -> list[str]:
    return [f"{slot(name)} = {slot(attempt.id, name)}" for name in _written(attempt.body)]


def branches(fork: Parallel | ForEach) -> list[tuple[Block, dict[str, Json]]]:
    """Each branch's steps, and what its copy of the scope holds besides."""
    index = f"{fork.id}.index"
    if isinstance(fork, Parallel):
        return [(block, {index: number}) for number, block in enumerate(fork.branches)]
    assert isinstance(fork.items, Const), "a concurrent loop has constant items"
    return [(fork.body, {index: number, f"{fork.id}.item": item}) for number, item in enumerate(fork.items.value)]


def merge(fork: Parallel | ForEach, workflow: Workflow) -> list[str]:
    """Takes what later steps can read out of `ends`, the branches' last scopes in any order."""
    if isinstance(fork, Parallel):
        read_later = {key(ref) for step in workflow.steps() for ref in step.refs}
        read_later.update(key(sub.result) for sub in workflow.subworkflows if sub.result)
        lines = [
            f"{slot(name)} = ends[{number}][{name!r}]"
            for number, block in enumerate(fork.branches)
            for name in (*filter(read_later.__contains__, _visible(block)), *_written(block))
        ]
    elif fork.result:
        result = repr(key(fork.result))
        lines = [f"{slot(fork.id)} = {f'[end[{result}] for end in ends]' if fork.collect else f'ends[-1][{result}]'}"]
    else:
        lines = []
    return lines and [f"ends = sorted(ends, key=lambda end: end['{fork.id}.index'])", *lines]


def _visible(block: Block) -> Iterator[str]:
    for step in block:
        yield step.id
        if step.kind in ("parallel", "interview"):
            for inner in step.blocks:
                yield from _visible(inner)
