"""Pairs what the probe and the conversation showed of a run with the oracle's steps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from loopcheck.contract.probe import TaskRun
from loopcheck.execution.history import Breakdown, Turn
from loopcheck.invariants import Evidence
from loopcheck.invariants.differences import first_difference
from loopcheck.invariants.wording import shown
from loopcheck.reporting.html.tree import Pair
from loopcheck_strategies.actions import CrashRequest
from loopcheck_strategies.oracle import Expected, Lane, Occurrence, Path
from loopcheck_strategies.values import Seen, same

_ENDINGS: Final = {
    "crash": "crashed",
    "hang": "hung",
    "runaway": "hung",
    "memory": "out of memory",
    "paused": "still paused",
}


class _Sighting(NamedTuple):
    """A task with the values that it saw, or an ask with its answer, if it got one."""

    step: str
    lane: Lane
    is_task: bool
    values: Sequence[Seen]
    turn: int
    may_be_repeat: bool = False
    """Whether it looks like work that was under way in a crash."""

    @property
    def text(self) -> str:
        if self.is_task:
            return f"{self.step}({', '.join(map(shown, self.values))})"
        return f"{self.step} = {shown(self.values[0])}" if self.values else f"{self.step}, still waiting"


def observed_pairs(evidence: Evidence, run: int) -> Iterator[Pair]:
    expected = evidence.expected[run]
    turns = [
        (number, turn)
        for number, turn in enumerate(evidence.history.turns, 1)
        if turn.request.run == run and turn.request.stray != "abandoned"
    ]
    matcher = _Matcher(expected, one_number_type="two-number-types" not in evidence.capabilities.features)
    matcher.match(list(_sightings(turns)))
    for occurrence in expected.occurrences:
        yield matcher.pair(occurrence)
    yield from matcher.extras
    outcomes = [turn.outcome for _, turn in turns]
    replies = [reply for outcome in outcomes if not isinstance(outcome, Breakdown) for reply in outcome.replies]
    if replies or expected.replies:
        wanted, got = (f"replies: {', '.join(side) or 'none'}" for side in (expected.replies, replies))
        yield Pair((), "", wanted, got, Counter(replies) != Counter(expected.replies))
    status = ending(evidence, run)
    yield Pair((), "", f"run {expected.status}", f"run {status}", status != expected.status)


def ending(evidence: Evidence, run: int) -> str:
    for turn in reversed(evidence.history.turns):
        state = turn.outcome.kind if isinstance(turn.outcome, Breakdown) else turn.outcome.status
        if turn.request.run == run and state != "refused" and turn.request.stray != "abandoned":
            return _ENDINGS.get(state, state)
    return "not started"


def _sightings(turns: Sequence[tuple[int, Turn]]) -> Iterator[_Sighting]:
    waiting: dict[tuple[str, Lane], int] = {}
    under_way: list[TaskRun] = []
    for number, turn in turns:
        died = isinstance(turn.request.action, CrashRequest)
        for sent in () if turn.request.stray else turn.request.deliveries:
            waiting.pop((sent.step, sent.lane), None)
            if not (died and turn.request.sequel):
                yield _Sighting(sent.step, sent.lane, False, [sent.value], number)
        for task in turn.tasks:
            again = task in under_way
            if again:
                under_way.remove(task)
            yield _Sighting(task.step, task.lane, True, task.saw, number, again)
        if died and turn.struck:
            under_way += turn.tasks
        if not isinstance(turn.outcome, Breakdown) and turn.outcome.status != "refused":
            waiting = {(ask.step, ask.lane): number for ask in turn.outcome.pending}
    yield from (_Sighting(step, lane, False, [], number) for (step, lane), number in waiting.items())


def _due_sighting(occurrence: Occurrence) -> _Sighting:
    is_task = occurrence.step.kind == "task"
    return _Sighting(
        occurrence.step.id, occurrence.lane, is_task, occurrence.saw if is_task else [occurrence.output], 0
    )


class _Matcher:
    """The probe knows no iterations, so sightings are counted off. One too many that does not fit is an extra."""

    def __init__(self, expected: Expected, *, one_number_type: bool) -> None:
        self.extras: list[Pair] = []
        self._expected = expected
        self._one_number_type = one_number_type
        self._matched: dict[int, _Sighting] = {}
        self._arrival: dict[int, int] = {}

    def match(self, sightings: Sequence[_Sighting]) -> None:
        to_come = Counter((sighting.step, sighting.lane) for sighting in sightings)
        taken = Counter[tuple[str, Lane]]()
        path: Path = ()
        for sighting in sightings:
            place = (sighting.step, sighting.lane)
            occurrences, count = self._expected.by_place.get(place, []), taken[place]
            left = len(occurrences) - count
            if left and (to_come[place] <= left or not count or self._fits(sighting, occurrences[count])):
                self._matched[occurrences[count].order] = sighting
                self._arrival[occurrences[count].order] = len(self._arrival)
                taken[place] += 1
                path = occurrences[count].path
            elif not sighting.may_be_repeat:
                where, note = (occurrences[count - 1].path, "again in") if count else (path, "in")
                self.extras.append(
                    Pair(where, sighting.step, None, sighting.text, True, f"{note} turn {sighting.turn}")
                )
            to_come[place] -= 1

    def pair(self, occurrence: Occurrence) -> Pair:
        due, seen = _due_sighting(occurrence), self._matched.get(occurrence.order)
        if seen is None:
            return Pair(occurrence.path, due.step, due.text, None, True)
        if awaited := self._overtaken(occurrence):
            return Pair(occurrence.path, due.step, due.text, seen.text, True, f"too early: before {awaited}")
        if self._same_values(due, seen):
            return Pair(occurrence.path, due.step, due.text, seen.text, False)
        notes = (first_difference(*both) for both in zip(due.values, seen.values, strict=False))
        return Pair(occurrence.path, due.step, due.text, seen.text, True, "; ".join(filter(None, notes)))

    def _overtaken(self, occurrence: Occurrence) -> str | None:
        """A step that should have finished before this one, and came after it."""
        late = (order for order in occurrence.after if self._arrival.get(order, -1) > self._arrival[occurrence.order])
        return next((self._matched[order].step for order in late), None)

    def _fits(self, sighting: _Sighting, occurrence: Occurrence) -> bool:
        is_due = all(order in self._matched for order in occurrence.after)
        return is_due and self._same_values(_due_sighting(occurrence), sighting)

    def _same_values(self, due: _Sighting, seen: _Sighting) -> bool:
        return same(list(due.values), list(seen.values), one_number_type=self._one_number_type)
