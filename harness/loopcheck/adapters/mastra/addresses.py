"""How an answer finds one iteration of a concurrent `foreach`, since a suspended path stands for them all."""

from collections.abc import Iterator
from typing import NamedTuple

from loopcheck_strategies.oracle import Lane
from loopcheck_strategies.workflow import Ask, Block, Call, Const, ForEach, Workflow


class ConcurrentAsk(NamedTuple):
    step: str
    lane: Lane
    for_each_index: int | None
    """A resume has one `forEachIndex`, for the outermost `foreach`. None means that the ask needs its label."""


def label_of(step: str, lane: Lane) -> str:
    return "/".join((step, *lane))


def concurrent_asks(workflow: Workflow) -> list[ConcurrentAsk]:
    def search(block: Block, lane: Lane, indexes: tuple[int | None, ...]) -> Iterator[ConcurrentAsk]:
        for step in block:
            if isinstance(step, Ask) and set(indexes) - {None}:
                yield ConcurrentAsk(step.id, lane, None if set(indexes[1:]) - {None} else indexes[0])
            elif isinstance(step, Call):
                yield from search(workflow.called_by(step).body, (*lane, step.id), indexes)
            elif isinstance(step, ForEach) and step.concurrent and isinstance(step.items, Const):
                for index, item in enumerate(step.items.value):
                    yield from search(step.body, (*lane, item), (*indexes, index))
            else:
                for inner in step.blocks:
                    yield from search(inner, lane, (*indexes, None) if isinstance(step, ForEach) else indexes)

    return list(search(workflow.body, (), ()))
