"""Checks what the engine's readers show of a paused run against what has happened so far."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Final

from loopcheck.contract.claims import Counts, Holds, Recorded, Shows, Survives, Totals, Waits
from loopcheck.contract.conversation import Place
from loopcheck.contract.messages import Record, View
from loopcheck.execution.history import Breakdown, History, Reading
from loopcheck.invariants.accounts import TOLERANCE
from loopcheck.invariants.model import Evidence, Violation
from loopcheck.invariants.progress import Progress, progress_of
from loopcheck.invariants.wording import at, brief, shown, times, where
from loopcheck_strategies.oracle import Path
from loopcheck_strategies.values import MISSING, same
from loopcheck_strategies.workflow import Interview, Task

AT_A_PAUSE: Final = "view"
"""The `step_kind` of these violations."""


@dataclass(frozen=True)
class Mismatch:
    invariant: str
    symptom: str
    problem: str
    """The sentence after the name of the view."""
    step: str | None
    claim: Waits | Recorded | Totals | Counts | Holds | Survives


def check_views(evidence: Evidence, run: int) -> Iterator[tuple[Violation, Shows]]:
    """Each violation comes with the claim that it breaks."""
    for reading, view, wrong in (*_first_mismatches(evidence, run), *_breakdown(evidence.history, run)):
        moment = "After a restore" if reading.restored else "At a pause"
        sentence = f"{moment}, {f'the view {view!r}' if view else 'the run'} {wrong.problem}"
        error = wrong.claim.error if isinstance(wrong.claim, Survives) and not wrong.claim.hangs else ""
        violation = Violation(
            wrong.invariant, wrong.symptom, sentence, AT_A_PAUSE, wrong.step, reading.turn, run, error, place=view
        )
        yield violation, Shows(run, view, wrong.claim, reading.restored)


def _breakdown(history: History, run: int) -> Iterator[tuple[Reading, str, Mismatch]]:
    for reading in history.readings[-1:]:
        if isinstance(broke := reading.views, Breakdown) and history.turns[reading.turn].request.run == run:
            problem = f"should be readable, but reading it broke down: {brief(broke.message)}"
            claim = Survives(run, broke.message, hangs=broke.kind != "crash")
            yield reading, "", Mismatch("right-ending", "unreadable", problem, None, claim)


def _first_mismatches(evidence: Evidence, run: int) -> list[tuple[Reading, str, Mismatch]]:
    """At the first reading at which anything is wrong, one for each view that is."""
    readings: dict[int, list[Reading]] = {}
    for reading in evidence.history.readings:
        readings.setdefault(reading.turn, []).append(reading)
    before: dict[str, Record | None] = {}
    for progress in progress_of(evidence, run) if readings else ():
        pause = _Pause(evidence, run, progress)
        for reading in readings.get(progress.turn, ()):
            views = () if isinstance(reading.views, Breakdown) else reading.views
            found = [
                (reading, view.name, wrong)
                for view in views
                for wrong in islice(pause.mismatches(view, before.get(view.name) if reading.restored else None), 1)
            ]
            if found:
                return found
            before = {view.name: view.record for view in views}
    return []


class _Pause:
    def __init__(self, evidence: Evidence, run: int, progress: Progress) -> None:
        self._run = run
        self._progress = progress
        self._capabilities = evidence.capabilities
        interviews = (step for step in evidence.case.workflow.steps() if isinstance(step, Interview))
        self._interviewed = {ask.id for step in interviews for ask in step.body}
        self._features = evidence.capabilities.features

    def mismatches(self, view: View, before: Record | None) -> Iterator[Mismatch]:
        if view.pending is not None:
            yield from self._asks(Counter(Place(ask.step, ask.lane) for ask in view.pending))
        if view.record and "record" in self._features:
            yield from self._entries(view.record)
        if view.record:
            yield from self._totals(view.record)
        if view.record and before:
            yield from self._changes(view.record, before)

    def _asks(self, listed: Counter[Place]) -> Iterator[Mismatch]:
        due = Counter({Place(ask.step, ask.lane) for ask in self._progress.pending})
        invariant = "honest-pending" if "pending-view" in self._features else "asked-once"
        claim = Waits(self._run, tuple(sorted(due)))
        for symptom, places in (("open-ask-unlisted", due - listed), ("ask-extra", listed - due)):
            for place in sorted(places):
                problem = (
                    f"should list {at(place.step, place.lane)} {times(due[place])}, as the last reply does,"
                    f" but lists it {times(listed[place])}."
                )
                yield Mismatch(invariant, symptom, problem, place.step, claim)

    def _entries(self, record: Record) -> Iterator[Mismatch]:
        """An ask may be recorded from when it is due, and must be once the run has gone on from it.

        An interview may be one node, which is recorded when its last ask has its answer.
        """
        progress, kinds = self._progress, self._capabilities.recorded
        listed = (progress.next_at(ask.step, ask.lane) for ask in progress.pending)
        passed = {order for one in (*progress.finished.values(), *listed) for order in one.after}
        passed -= {ask.order for ask in progress.expected.asks if ask.step.id in self._interviewed}
        reached = (ask for ask in progress.expected.asks if all(order in progress.finished for order in ask.after))
        begun = [*progress.finished.values(), *reached]
        due = {(one.step.id, one.path): one for one in begun if one.step.kind in kinds}
        judged = {step for (step, _), (one, *_) in progress.expected.by_place.items() if one.step.kind in kinds}
        held = Counter[tuple[str, Path]](entry for entry in record.entries if entry[0] in judged)
        for step, path in dict.fromkeys([*due, *held]):
            one, count = due.get((step, path)), held[step, path]
            most, least = int(one is not None), bool(one and (one.step.kind == "task" or one.order in passed))
            if not least <= count <= most:
                problem = f"should have {step}{where(path)} {times(most)}, but has it {times(count)}."
                symptom = "entry-missing" if count < least else "entry-extra"
                yield Mismatch("complete-detail-tree", symptom, problem, step, Recorded(self._run, step, path, most))

    def _totals(self, record: Record) -> Iterator[Mismatch]:
        spent = Counter[Path]()
        for one in self._progress.finished.values():
            for depth in range(len(one.path) + 1):
                spent[one.path[:depth]] += one.step.points if isinstance(one.step, Task) else 0
        for total in record.totals:
            if total.path not in self._progress.expected.points:
                continue
            due, place = spent[total.path], where(total.path) or " for the run"
            for got, claim in (
                (total.points, Totals(self._run, "points", total.path, due)),
                (total.seconds, Totals(self._run, "seconds", total.path, due)),
            ):
                if got is not None and abs(got - due) > TOLERANCE:
                    problem = f"should have a total of {due:g} {claim.unit}{place}, but has {got:g}."
                    symptom = f"{claim.unit}-too-{'high' if got > due else 'low'}"
                    yield Mismatch("no-double-count", symptom, problem, None, claim)

    def _changes(self, record: Record, before: Record) -> Iterator[Mismatch]:
        """What the oracle has no figure for must at least come through a restore."""
        held, had = Counter(record.entries), Counter(before.entries)
        for entry in [*(had - held), *(held - had)]:
            problem = f"should still have {entry.step}{where(entry.path)} {times(had[entry])}"
            claim = Recorded(self._run, entry.step, entry.path, had[entry])
            problem += f", but has it {times(held[entry])}."
            yield Mismatch("complete-detail-tree", "entry-changed", problem, entry.step, claim)
        for unit, count in before.counters.items():
            if (now := record.counters.get(unit, 0)) != count:
                problem = f"should still count {count:g} {unit}, but counts {now:g}."
                yield Mismatch("no-double-count", f"{unit}-changed", problem, None, Counts(self._run, unit, count))
        for key, value in before.values.items():
            if not same(got := record.values.get(key, MISSING), value):
                problem = f"should still have {key} = {shown(value)}, but has {shown(got)}."
                yield Mismatch("variable-preserved", f"{key}-changed", problem, None, Holds(self._run, key, value))
