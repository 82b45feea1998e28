"""The claims that a finished run's replies, record and totals break."""

from collections import Counter
from collections.abc import Iterator
from math import isclose

from loopcheck.contract.claims import Claim, Counts, Recorded, Replied, Survives, Totals
from loopcheck.contract.messages import Entry, Outcome, Record
from loopcheck.execution.history import Breakdown
from loopcheck.invariants import Evidence, Violation
from loopcheck.invariants.accounts import due_record


def broken_accounts(violation: Violation, evidence: Evidence) -> Iterator[Claim]:
    """Only those about the step or the figure that the violation names."""
    run = violation.run
    record = evidence.history.records.get(run, Record())
    if isinstance(record, Breakdown):
        if violation.error:
            yield Survives(run, record.message, hangs=record.kind != "crash", reading_record=True)
        record = Record()
    due = due_record(evidence, run)
    figures = [*_totals(run, record, evidence), *_counters(run, record, due)]
    yield from (claim for name, claim in figures if violation.symptom.startswith(f"{name}-"))
    if violation.step and violation.step_kind != "reply":
        yield from _entries(run, violation.step, record, due)
    if violation.step:
        yield from _replies(run, violation.step, evidence)


def _replies(run: int, reply: str, evidence: Evidence) -> Iterator[Claim]:
    outcomes = [
        turn.outcome for turn in evidence.history.turns if turn.request.run == run and turn.request.stray != "abandoned"
    ]
    times = evidence.expected[run].replies.count(reply)
    if times != sum(outcome.replies.count(reply) for outcome in outcomes if isinstance(outcome, Outcome)):
        yield Replied(run, reply, times)


def _entries(run: int, step: str, record: Record, due: Record) -> Iterator[Claim]:
    held, wanted = (Counter(Entry(*entry) for entry in one.entries if entry[0] == step) for one in (record, due))
    for entry in [*(wanted - held), *(held - wanted)]:
        yield Recorded(run, step, entry.path, wanted[entry])


def _totals(run: int, record: Record, evidence: Evidence) -> Iterator[tuple[str, Claim]]:
    for total in record.totals:
        if (due := evidence.expected[run].points.get(total.path)) is None:
            continue
        for got, claim in (
            (total.points, Totals(run, "points", total.path, due)),
            (total.seconds, Totals(run, "seconds", total.path, due)),
            (
                None if total.rows_held is None else total.rows_claimed,
                Totals(run, "rows", total.path, total.rows_held or 0),
            ),
        ):
            if got is not None and not isclose(got, claim.value, abs_tol=0.05):
                yield claim.unit, claim


def _counters(run: int, record: Record, due: Record) -> Iterator[tuple[str, Claim]]:
    for name, value in due.counters.items():
        if record.counters.get(name, 0) != value:
            yield name, Counts(run, name, value)
