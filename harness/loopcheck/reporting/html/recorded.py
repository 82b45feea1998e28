"""Pairs the engine's own record of a run with what it should hold."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from loopcheck.contract.messages import Record
from loopcheck.invariants import Evidence
from loopcheck.invariants.accounts import due_record
from loopcheck.reporting.html.tree import Pair
from loopcheck_strategies.oracle import Path


def recorded_pairs(evidence: Evidence, run: int, record: Record) -> Iterator[Pair]:
    due = due_record(evidence, run)
    kinds = evidence.capabilities.recorded
    judged = {step.id for step in evidence.case.workflow.steps() if step.kind in kinds}
    if not evidence.capabilities.features.isdisjoint(("record", "partial-record")):
        wanted, held = Counter(due.entries), Counter(entry for entry in record.entries if entry[0] in judged)
        for entry, count in (wanted | held).items():
            step, path = entry
            for nth in range(count):
                expected, actual = (step if nth < side[entry] else None for side in (wanted, held))
                yield Pair(path, step, expected, actual, expected != actual)
    counters = (_figure((), unit, count, record.counters.get(unit, 0)) for unit, count in due.counters.items())
    # An iteration's totals would drown its steps, so they show only where they are wrong.
    figures = dict.fromkeys(chain(_totals(evidence, run, record), counters))
    yield from (pair for pair in figures if pair.differs or not pair.path)


def _totals(evidence: Evidence, run: int, record: Record) -> Iterator[Pair]:
    for total in record.totals:
        points = evidence.expected[run].points.get(total.path)
        figures = {
            "points": (points, total.points),
            "seconds": (points, total.seconds),
            "rows": (total.rows_held, total.rows_claimed),
        }
        for unit, (wanted, got) in figures.items():
            if wanted is not None and got is not None:
                yield _figure(total.path, unit, wanted, got)


def _figure(path: Path, unit: str, wanted: float, got: float) -> Pair:
    """Engines round seconds, so figures are compared to one decimal."""
    return Pair(path, "", f"{unit}: {wanted:g}", f"{unit}: {got:g}", round(wanted, 1) != round(got, 1))
