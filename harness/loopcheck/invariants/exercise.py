"""What a case must hold for each invariant to have been put to the test. One that never was does not pass."""

from collections.abc import Callable
from typing import Final, NamedTuple

from loopcheck.contract.messages import Record
from loopcheck.invariants.model import Evidence
from loopcheck_strategies.workflow import ForEach


class Exercise(NamedTuple):
    is_in: Callable[[Evidence], bool]
    """Asked of a case that paused and stayed on the oracle's path."""
    lack: str


def _records(evidence: Evidence) -> list[Record]:
    return [record for record in evidence.history.records.values() if isinstance(record, Record)]


def _reads_after_a_pause(evidence: Evidence) -> bool:
    return any(task.saw for turn in evidence.history.turns if turn.request.deliveries for task in turn.tasks)


def _counts_something(evidence: Evidence) -> bool:
    return bool(evidence.expected[0].replies) or any(record.totals or record.counters for record in _records(evidence))


def _has_neighbours(evidence: Evidence) -> bool:
    concurrent = {step.id for step in evidence.case.workflow.steps() if isinstance(step, ForEach) and step.concurrent}
    return len(evidence.expected) > 1 or any(
        name in concurrent for ask in evidence.expected[0].asks for name, _ in ask.path
    )


EXERCISES: Final = {
    "variable-preserved": Exercise(_reads_after_a_pause, "no task read a value after a pause"),
    "complete-detail-tree": Exercise(
        lambda evidence: any(record.entries for record in _records(evidence)), "no run that paused gave a record"
    ),
    "no-double-count": Exercise(_counts_something, "no run that paused gave a reply or a total"),
    "answer-once": Exercise(
        lambda evidence: any(turn.request.stray not in (None, "abandoned") for turn in evidence.history.turns),
        "no repeated or late answer was sent",
    ),
    "run-isolation": Exercise(_has_neighbours, "no case had a second run or a pause in a concurrent loop"),
}
"""Any resumed pause exercises the other invariants."""
