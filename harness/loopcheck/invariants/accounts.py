"""Checks what a run that has ended said about itself: its replies, its record and its totals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Final

from loopcheck.contract.messages import Entry, Outcome, Record, Total
from loopcheck.execution.history import Breakdown
from loopcheck.invariants.model import MAX_OF_A_KIND, Evidence, Violation
from loopcheck.invariants.wording import brief, shown, times, where
from loopcheck_strategies.capabilities import ACTION_FEATURES, RecordedKind
from loopcheck_strategies.oracle import Expected, Path
from loopcheck_strategies.values import MISSING, Json, same

TOLERANCE: Final = 0.05  # engines round seconds, while all true figures are whole numbers


def check_accounts(evidence: Evidence, run: int) -> Iterator[Violation]:
    expected, features = evidence.expected[run], evidence.capabilities.features
    record = evidence.history.records.get(run)
    control = evidence.control.records.get(run) if evidence.control else None
    if isinstance(record, Breakdown):
        sentence = f"The run's record should be readable, but reading it broke down: {brief(record.message)}"
        yield Violation("complete-detail-tree", "unreadable", sentence, error=record.message)
    elif record is None and isinstance(control, Record):
        sentence = "The run should have a record, as it does without pauses, but has none."
        yield Violation(
            "complete-detail-tree" if features & {"record", "partial-record"} else "no-double-count",
            "no-record",
            sentence,
        )
    elif record and "record" in features:
        yield from _check_entries(evidence, record.entries, _due_entries(expected, evidence.capabilities.recorded))
    elif record and "partial-record" in features and isinstance(control, Record):
        yield from _check_entries(evidence, record.entries, control.entries)
    yield from _check_replies(evidence, run)
    if isinstance(record, Record):
        yield from _check_totals(record.totals, expected)
        # An engine's own figures may rightly count a recovery, a fork or an amendment.
        if isinstance(control, Record) and ACTION_FEATURES.isdisjoint(
            one.needs for one in evidence.case.script.actions
        ):
            yield from _check_counters(record.counters, control.counters)
            yield from _check_values(record.values, control.values)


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
    return Record(
        [Entry(*entry) for entry in entries if entry[0] in recorded], totals, control.counters, control.values
    )


def _recorded_steps(evidence: Evidence) -> set[str]:
    return {step.id for step in evidence.case.workflow.steps() if step.kind in evidence.capabilities.recorded}


def _due_entries(expected: Expected, kinds: frozenset[RecordedKind]) -> list[tuple[str, Path]]:
    entries = [(done.step.id, done.path) for done in expected.occurrences if done.step.kind in kinds]
    return entries + [(step.id, path) for step, path in expected.effects if step.kind in kinds]


def _check_entries(
    evidence: Evidence, entries: Sequence[Entry], wanted: Sequence[tuple[str, Path]]
) -> Iterator[Violation]:
    recorded = _recorded_steps(evidence)
    held = Counter[tuple[str, Path]](entry for entry in entries if entry[0] in recorded)
    due = Counter(entry for entry in wanted if entry[0] in recorded)
    if held == due:
        return
    missing, extra = due - held, held - due
    misplaced = {step for step, _ in missing}
    strays = (entry for entry in extra if entry[0] not in misplaced)
    for number, entry in enumerate(islice([*missing, *strays], MAX_OF_A_KIND)):
        step, path = entry
        elsewhere = next((other for name, other in extra if name == step), None) if entry in missing else None
        if elsewhere is not None:
            symptom, problem = "entry-misplaced", f"has it{where(elsewhere) or ' at the top'} instead"
        else:
            symptom = "entry-missing" if entry in missing else "entry-extra"
            problem = f"has it {times(held[entry])}" if held[entry] else "lacks it"
        duty = f"have {step}{where(path)} {times(due[entry])}" if due[entry] else f"not have {step}{where(path)}"
        sentence = f"The record should {duty}, but {problem}."
        yield Violation(
            "complete-detail-tree", symptom, sentence, "step", step, consequence=number > 0, place=where(path)
        )


def _check_replies(evidence: Evidence, run: int) -> Iterator[Violation]:
    sent = [
        reply
        for turn in evidence.history.turns
        if turn.request.run == run and isinstance(turn.outcome, Outcome) and turn.request.stray != "abandoned"
        for reply in turn.outcome.replies
    ]
    wanted = evidence.expected[run].replies
    if sent == wanted:
        return
    may_be_lost = evidence.history.died_in(run)
    for reply in dict.fromkeys(wanted + sent):
        count, due = sent.count(reply), wanted.count(reply)
        if count > due or (count < due and not may_be_lost):
            sentence = f"The user should have got {reply} {times(due)}, but got it {times(count)}."
            yield Violation("no-double-count", "reply-lost" if count < due else "reply-extra", sentence, "reply", reply)
            return


def _check_totals(totals: Sequence[Total], expected: Expected) -> Iterator[Violation]:
    """For each thing counted, the first wrong total is the cause of the others."""
    reported = Counter[str]()
    for total in totals:
        due = expected.points.get(total.path)
        if due is None:
            continue
        figures = (
            ("points", total.points, due),
            ("seconds", total.seconds, due),
            ("rows", total.rows_claimed, total.rows_held),
        )
        for unit, got, wanted in figures:
            if got is None or wanted is None or abs(got - wanted) <= TOLERANCE or reported[unit] == MAX_OF_A_KIND:
                continue
            sentence = f"The total of {unit}{where(total.path) or ' for the run'} should be {wanted:g}, but is {got:g}."
            violation = _miscount(unit, got, wanted, sentence, total.path)
            violation.consequence = reported[unit] > 0
            reported[unit] += 1
            yield violation


def _check_counters(counters: dict[str, float], control: dict[str, float]) -> Iterator[Violation]:
    for unit, wanted in control.items():
        if (got := counters.get(unit, 0)) != wanted:
            sentence = f"The engine's count of {unit} should be {wanted:g}, as it is without pauses, but is {got:g}."
            yield _miscount(unit, got, wanted, sentence, ())


def _check_values(values: dict[str, Json], control: dict[str, Json]) -> Iterator[Violation]:
    for name, wanted in control.items():
        if not same(got := values.get(name, MISSING), wanted):
            sentence = f"The run's {name} should be {shown(wanted)}, as it is without pauses, but is {shown(got)}."
            yield Violation("variable-preserved", f"{name}-changed", sentence, "value")


def _miscount(unit: str, got: float, wanted: float, sentence: str, path: Path) -> Violation:
    symptom = f"{unit}-too-{'high' if got > wanted else 'low'}"
    return Violation("no-double-count", symptom, sentence, "total", path[-1][0] if path else None, place=where(path))
