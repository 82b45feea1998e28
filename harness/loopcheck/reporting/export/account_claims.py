"""The claims that a run's replies, record and totals break."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from math import isclose

from loopcheck.contract.claims import Claim, Counts, Holds, Recorded, Replied, Said, Survives, Totals
from loopcheck.contract.messages import Entry, Outcome, Record
from loopcheck.execution.history import Breakdown
from loopcheck.invariants import Evidence, Violation
from loopcheck.invariants.accounts import due_record
from loopcheck.invariants.progress import progress_of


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
    yield from (Holds(run, *named) for named in due.values.items() if violation.symptom == f"{named[0]}-changed")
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


def broken_order(violation: Violation, evidence: Evidence) -> Iterator[Claim]:
    """About the reply alone if it came early, and otherwise about it and another that never runs beside it."""
    run, reply = violation.run, violation.step or ""
    progress = next(one for one in progress_of(evidence, run) if one.turn == violation.turn)
    utterances = progress.expected.utterances
    ancestors: list[set[int]] = []
    for one in utterances:
        ancestors.append(set(one.after_replies).union(*(ancestors[order] for order in one.after_replies)))
    for other in dict.fromkeys([reply, *progress.expected.replies]):
        among = tuple(dict.fromkeys([other, reply]))
        due = [one for one in utterances if one.step.id in among and not progress.unanswered_among(one.after)]
        if any(
            one.step.id != then.step.id and one.order not in ancestors[then.order] for one, then in combinations(due, 2)
        ):
            continue
        sent, claim = (
            tuple(it for it in progress.replies if it in among),
            Said(run, tuple(it.step.id for it in due), among),
        )
        if sent != claim.replies[: len(sent)]:
            yield claim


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
