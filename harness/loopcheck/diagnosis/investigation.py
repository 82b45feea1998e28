"""From a failing case to a finding: run it again, shrink it, and run its control."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Final, TypeAlias

from loopcheck.contract.messages import Outcome
from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.diagnosis.finding import Finding, Kind, Origin, Pattern
from loopcheck.invariants import Violation
from loopcheck_strategies.case import Case
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.shrinker import StopShrinking, shrink
from loopcheck_strategies.traits import traits

Criterion: TypeAlias = Callable[[Examination], Violation | None]
"""Picks the violation that is being followed out of another execution, if it is there."""

RERUNS: Final = 6
_TRIES_WHEN_FLAKY: Final = 3
_MAX_STALLS: Final = 25
_MIN_TIMEOUT: Final = 2.0


@dataclass
class Lead:
    """A violation that nothing waives."""

    number: int
    examination: Examination
    violation: Violation
    origin: Origin | None = None
    base_fails_first: bool = False
    """Whether the base build goes wrong in another way, and no later, which may keep it from showing this."""

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern.of(self.examination, self.violation)

    @property
    def reruns(self) -> range:
        """A stall is run again only once, as each takes the whole timeout."""
        return range(1 if self.examination.evidence.history.stalled else RERUNS)

    def same_signature(self, examination: Examination) -> Iterator[Violation]:
        """A cause is followed as a cause, so that shrinking does not drift to a bug that merely leads to it."""
        among = examination.violations if self.violation.consequence else examination.causes
        return (violation for violation in among if violation.signature == self.pattern.signature)

    def as_finding(self, kind: Kind = "steady") -> Finding:
        return Finding(self.examination, self.violation, kind, self.number, origin=self.origin)


def leading(violations: list[Violation]) -> list[Violation]:
    """The causes among them or, if there are none, the first."""
    return [violation for violation in violations if not violation.consequence] or violations[:1]


def investigate(examiner: Examiner, lead: Lead, criterion: Criterion | None = None) -> Finding:
    """The finding's pattern always covers the lead's, so a baseline that holds it waives the case that it came from."""
    search = _Search(examiner, lead, criterion)
    misses = next((count for count in lead.reruns if search.pick(examiner.examine(lead.examination.drawn))), None)
    if misses is None:
        return lead.as_finding("flaky")
    search.tries = _TRIES_WHEN_FLAKY if misses else 1
    search.needs_a_pause = not _control_fails_alike(examiner, lead)
    shrink(
        lead.examination.drawn.case, search.still_fails, capabilities=examiner.capabilities, suspects=_suspects(lead)
    )
    finding = classified(examiner, search.best)
    if finding.kind == "flaky" and lead.violation.symptom == "hang":
        finding = lead.as_finding()  # the shrunk case was only slower than the shorter timeout
    finding.original_steps, finding.shrink_runs = lead.examination.drawn.case.workflow.size, search.runs
    return finding


def _suspects(lead: Lead) -> Iterator[set[str]]:
    """The step that went wrong with the asks round its request, and then with ever more of those before."""
    violation, history = lead.violation, lead.examination.evidence.history
    until_then = history.turns[: None if violation.turn is None else violation.turn + 1]
    turns = [turn for turn in until_then if turn.request.run == violation.run]
    for count in (1, 2, len(turns)):
        outcomes = (turn.outcome for turn in turns[-count:] if isinstance(turn.outcome, Outcome))
        answered = (sent.step for turn in turns[-count:] for sent in turn.request.deliveries)
        yield {violation.step or "", *answered, *(ask.step for outcome in outcomes for ask in outcome.pending)}


def classified(examiner: Examiner, lead: Lead) -> Finding:
    """The case as it is, with its kind."""
    if not all(any(lead.same_signature(examiner.examine(lead.examination.drawn))) for _ in lead.reruns):
        return lead.as_finding("flaky")
    return lead.as_finding("not caused by pausing" if _control_fails_alike(examiner, lead) else "steady")


def _control_fails_alike(examiner: Examiner, lead: Lead) -> bool:
    """Without asks, the same wrong value may be named differently, so the same place counts too."""
    drawn, ours = lead.examination.drawn, lead.violation
    if not drawn.expected[0].asks:
        return True
    return any(
        theirs.signature == ours.signature or (ours.step and (theirs.step, theirs.effect) == (ours.step, ours.effect))
        for theirs in examiner.examine(examiner.control(drawn)).causes
    )


class _Search:
    def __init__(self, examiner: Examiner, lead: Lead, criterion: Criterion | None) -> None:
        self.best = self._first = lead
        self.pick: Criterion = criterion or (lambda examination: next(lead.same_signature(examination), None))
        self.tries = 1
        self.needs_a_pause = True
        self.runs = 0
        self._stalls = 0
        timeout = examiner.subject.timeout
        # Once the engine is known to hang, more hangs are likely, whichever bug is being shrunk.
        self._impatient = examiner.with_timeout(min(timeout, max(_MIN_TIMEOUT, timeout / 10)))
        self._examiner = self._impatient if lead.violation.symptom == "hang" else examiner

    def still_fails(self, case: Case) -> bool:
        if self._stalls >= _MAX_STALLS:
            raise StopShrinking
        drawn, first = Drawn.of(case), self._first
        if self.needs_a_pause and not drawn.expected[0].asks:
            return False
        # A case with a trait that the first one lacks may well fail for another reason.
        if not traits(drawn, self._examiner.capabilities) <= first.pattern.traits:
            return False
        for _ in range(self.tries):
            self.runs += 1
            examination = self._examiner.examine(drawn)
            if examination.evidence.history.stalled:
                self._stalls, self._examiner = self._stalls + 1, self._impatient
            if (violation := self.pick(examination)) and violation.traits <= first.violation.traits:
                self.best = Lead(first.number, examination, violation, first.origin)
                return True
        return False
