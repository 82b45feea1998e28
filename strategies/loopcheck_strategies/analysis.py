"""Questions about a workflow's tree that the rules and several adapters ask. Only `steps_inside` follows calls."""

from collections.abc import Callable, Iterator
from typing import assert_never

from loopcheck_strategies.workflow import (
    Agent,
    Ask,
    Attempt,
    Block,
    Call,
    Const,
    Fail,
    ForEach,
    If,
    Interview,
    Parallel,
    Ref,
    Repeat,
    Reply,
    Set,
    Step,
    Stop,
    Task,
    Value,
    Workflow,
    walk,
)


def contains(block: Block, *kinds: type[Step]) -> bool:
    """Whether the block has a step of one of these kinds, at any depth."""
    return any(isinstance(step, kinds) for step in walk(block))


def refs_read(block: Block) -> list[Ref]:
    """What the block reads at any depth, once for each reading."""
    return [ref for step in walk(block) for ref in step.refs]


def variables_read(block: Block) -> set[str]:
    return {ref.name for ref in refs_read(block) if ref.source == "variable"}


def variables_written(block: Block) -> set[str]:
    return {step.variable for step in walk(block) if isinstance(step, Set)}


def own_stops(block: Block) -> Iterator[Stop]:
    """The stops that end the loop around the block, and not a loop inside it."""
    for step in block:
        if isinstance(step, Stop):
            yield step
        elif isinstance(step, If):  # The rules of scope allow nothing else between a stop and its loop.
            yield from own_stops(step.then + step.otherwise)


def has_own_stop(container: Step) -> bool:
    return any(any(own_stops(block)) for block in container.blocks)


def may_skip_result(loop: Step) -> bool:
    """Whether the loop's last result names a task in an arm of one of its own `if`s, and so can be missing."""
    if not isinstance(loop, ForEach) or loop.result is None or loop.collect:
        return False
    arms = (step.then + step.otherwise for step in loop.body if isinstance(step, If))
    return any(isinstance(step, Task) and loop.result == ("output", step.id) for arm in arms for step in arm)


def visible_outputs(block: Block) -> Iterator[Ref]:
    """The outputs that the steps after the block may read. A call's is listed even if it has no result."""
    for step in block:
        match step:
            case Task() | Ask() | Call():
                yield Ref("output", step.id)
            case ForEach() | Repeat():
                if step.result:
                    yield Ref("output", step.id)
            case Parallel() | Interview():
                for inner in step.blocks:
                    yield from visible_outputs(inner)
            case Reply() | Set() | Stop() | Fail() | If() | Attempt() | Agent():
                pass
            case _:
                assert_never(step)


def added_to_lane(step: Step) -> tuple[Value, ...]:
    """What the lane gains inside the step: a call's id, or a concurrent loop's item."""
    if isinstance(step, Call):
        return (Const(step.id),)
    return (Ref("item", step.id),) if isinstance(step, ForEach) and step.concurrent else ()


def forks(step: Step) -> bool:
    """Whether the step runs its contents side by side."""
    if isinstance(step, Agent):
        return any(len(turn.calls) > 1 for turn in step.turns)
    return isinstance(step, Parallel) or (isinstance(step, ForEach) and step.concurrent)


def steps_inside(workflow: Workflow, is_container: Callable[[Step], bool]) -> set[str]:
    """The ids of the steps that can run within such a container, at any depth and through calls."""
    inside: set[str] = set()
    todo = [step for step in workflow.steps() if is_container(step)]
    while todo:
        step = todo.pop()
        for block in (workflow.called_by(step).body,) if isinstance(step, Call) else step.blocks:
            todo += [inner for inner in block if inner.id not in inside]
            inside.update(inner.id for inner in block)
    return inside


def amendable_asks(workflow: Workflow) -> list[str]:
    """Where a variable set from outside has one meaning: no sibling races it, and no attempt takes it back."""
    unclear = steps_inside(workflow, lambda step: forks(step) or isinstance(step, Attempt))
    return [step.id for step in walk(workflow.body) if isinstance(step, Ask) and step.id not in unclear]
