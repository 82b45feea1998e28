"""Tells which build is at fault when a run that was paused on one goes wrong on another."""

from dataclasses import dataclass
from typing import Final

from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.diagnosis.finding import Finding, Origin
from loopcheck.diagnosis.investigation import Lead, investigate
from loopcheck.invariants import Violation

_TRIES: Final = 3  # before the switch gets the blame for what may be a race in either build


@dataclass(frozen=True)
class Switch:
    """Each examiner hands a run over at the first answer too, but to the same build."""

    old_alone: Examiner
    new_alone: Examiner

    def origin(self, examination: Examination, violation: Violation) -> Origin:
        for _ in range(1 if examination.evidence.history.stalled else _TRIES):
            in_old = violation.mark in self.old_alone.examine(examination.drawn).marks
            in_new = violation.mark in self.new_alone.examine(examination.drawn).marks
            if in_old or in_new:
                return "both" if in_old and in_new else "old build" if in_old else "new build"
        return "caused by the switch"

    def investigate(self, examiner: Examiner, lead: Lead) -> Finding:
        def of_the_same_origin(examination: Examination) -> Violation | None:
            violation = next(lead.same_signature(examination), None)
            return violation if violation and self.origin(examination, violation) == lead.origin else None

        return investigate(examiner, lead, of_the_same_origin)
