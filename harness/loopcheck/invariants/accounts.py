"""Checks what a run that has ended said about itself: its replies, its record and its totals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final

from loopcheck.contract.messages import Entry, Outcome, Record, Total
from loopcheck.execution.history import Breakdown
from loopcheck.invariants.model import Evidence, Violation
from loopcheck.invariants.wording import brief, times, where
from loopcheck_strategies.capabilities import RecordedKind
from loopcheck_strategies.oracle import Expected, Path

_TOLERANCE: Final = 0.05  # engines round seconds, while all true figures are whole numbers


def check_accounts(evidence: Evidence, run: int) -> Iterator[Violation]:
    expected, features = evidence.expected[run], evidence.capabilities.features
    record = evidence.history.records.get(run)
    control = evidence.control.records.get(run) if evidence.control else None
    if isinstance(record, Breakdown):
        sentence = f"The run's record should be readable, but reading it broke down: {brief(record.message)}"
        yield Violation("complete-detail-tree", "unreadable", sentence, error=record.message)
    elif record and "record" in features:
        yield from _check_entries(evidence, record.entries, _due_entries(expected, evidence.capabilities.recorded))
    elif record and "partial-record" in features and isinstance(control, Record):
        yield from _check_entries(evidence, record.entries, control.entries)
    yield from _check_replies(evidence, run)
    if isinstance(record, Record):
        yield from _check_totals(record.totals, expected)
        if isinstance(control, Record):
            yield from _check_counters(record.counters, control.counters)


def due_record(evidence: Evidence, run: int) -> Record:
    """What the engine's record should hold, for reports and reproductions."""
    expected, capabilities = evidence.expected[run], evidence.capabilities
    control = evidence.control.records.get(run) if evidence.control else None
    if not isinstance(control, Record):
        control = Record()
    recorded = _recorded_steps(evidence)
    entries = (
        control.entries if "partial-record" in capabilities.features else _due_entries(expected, capabilities.recorded)
    )
    totals = [Total(path, points) for path, points in expected.points.items() if "points" in capabilities.features]
    return Record([Entry(*entry) for entry in entries if entry[0] in recorded], totals, control.counters)


def _recorded_steps(evidence: Evidence) -> set[str]:
    return {step.id for step in evidence.case.workflow.steps() if step.kind in evidence.capabilities.recorded}


def _due_entries(expected: Expected, kinds: frozenset[RecordedKind]) -> list[tuple[str, Path]]:
    entries = [(done.step.id, done.path) for done in expected.occurrences if done.step.kind in kinds]
    return entries + [(step.id, path) for step, path in expected.effects if step.kind in kinds]


def _check_entries(
    evidence: Evidence, entries: Sequence[Entry], wanted: Sequence[tuple[str, Path]]
) -> Iterator[Violation]:
    if len(entries) == len(wanted) and set(entries) == set(wanted) and len(set(wanted)) == len(wanted):
        return
    recorded = _recorded_steps(evidence)
    held = Counter[tuple[str, Path]](entry for entry in entries if entry[0] in recorded)
    due = Counter(entry for entry in wanted if entry[0] in recorded)
    missing, extra = due - held, held - due
    if not (missing or extra):
        return
    step, path = entry = next(iter(missing or extra))
    elsewhere = next((other for name, other in extra if name == step), None) if missing else None
    if elsewhere is not None:
        symptom, problem = "entry-misplaced", f"has it{where(elsewhere) or ' at the top'} instead"
    else:
        symptom = "entry-missing" if missing else "entry-extra"
        problem = f"has it {times(held[entry])}" if held[entry] else "lacks it"
    duty = f"have {step}{where(path)} {times(due[entry])}" if due[entry] else f"not have {step}{where(path)}"
    yield Violation("complete-detail-tree", symptom, f"The record should {duty}, but {problem}.", "step", step)


def _check_replies(evidence: Evidence, run: int) -> Iterator[Violation]:
    sent = [
        reply
        for turn in evidence.history.turns
        if turn.request.run == run and isinstance(turn.outcome, Outcome)
        for reply in turn.outcome.replies
    ]
    wanted = evidence.expected[run].replies
    if sent == wanted:
        return
    for reply in dict.fromkeys(wanted + sent):
        if (count := sent.count(reply)) != (due := wanted.count(reply)):
            sentence = f"The user should have got {reply} {times(due)}, but got it {times(count)}."
            yield Violation("no-double-count", "reply-lost" if count < due else "reply-extra", sentence, "reply", reply)
            return


def _check_totals(totals: Sequence[Total], expected: Expected) -> Iterator[Violation]:
    """At most one violation for each thing counted."""
    reported = set()
    for total in totals:
        due = expected.points.get(total.path)
        if due is None or (
            total.points in (None, due) and total.seconds in (None, due) and total.rows_claimed == total.rows_held
        ):
            continue
        figures = (
            ("points", total.points, due),
            ("seconds", total.seconds, due),
            ("rows", total.rows_claimed, total.rows_held),
        )
        for unit, got, wanted in figures:
            if got is not None and wanted is not None and abs(got - wanted) > _TOLERANCE and unit not in reported:
                reported.add(unit)
                sentence = (
                    f"The total of {unit}{where(total.path) or ' for the run'} should be {wanted:g}, but is {got:g}."
                )
                yield _miscount(unit, got, wanted, sentence, total.path[-1][0] if total.path else None)


def _check_counters(counters: dict[str, float], control: dict[str, float]) -> Iterator[Violation]:
    for unit, wanted in control.items():
        if (got := counters.get(unit, 0)) != wanted:
            sentence = f"The engine's count of {unit} should be {wanted:g}, as it is without pauses, but is {got:g}."
            yield _miscount(unit, got, wanted, sentence, None)


def _miscount(unit: str, got: float, wanted: float, sentence: str, step: str | None) -> Violation:
    return Violation("no-double-count", f"{unit}-too-{'high' if got > wanted else 'low'}", sentence, "total", step)
