"""Tells what a build does wrong from what its base build does wrong already."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.diagnosis.finding import Finding
from loopcheck.diagnosis.investigation import Lead, investigate, leading
from loopcheck.invariants import Signature, Violation
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.support import unsupported


@dataclass
class BaseTally:
    """Counts of cases."""

    old: int = 0
    """Those that fail on both builds."""
    old_invariants: set[str] = field(default_factory=set)
    fixed: Counter[Signature] = field(default_factory=Counter)
    """Those that fail on the base, by their first signature there, and pass on this build."""
    signatures: set[Signature] = field(default_factory=set)
    """All that the base has shown."""

    def merge(self, other: "BaseTally") -> None:
        self.old += other.old
        self.old_invariants |= other.old_invariants
        self.fixed += other.fixed
        self.signatures |= other.signatures


class Doubtful(NamedTuple):
    """Its own case cannot tell whether the base has this bug. It is old if the base shows its signature in any case."""

    finding: Finding


@dataclass(frozen=True)
class BaseBuild:
    examiner: Examiner

    def violations(self, drawn: Drawn) -> list[Violation]:
        """A base that cannot run a case has no bug in it."""
        if unsupported(drawn.case, drawn.expected, self.examiner.capabilities):
            return []
        return self.examiner.examine(drawn).violations

    def leads(self, number: int, examination: Examination, tally: BaseTally) -> list[Lead]:
        """What this build shows in the case and the base does not."""
        ours, theirs = examination.violations, self.violations(examination.drawn)
        news, gone = _without(ours, theirs), _without(theirs, ours)
        tally.signatures.update(violation.signature for violation in theirs)
        if theirs and not ours:
            tally.fixed[theirs[0].signature] += 1
        elif theirs:
            tally.old += 1
            tally.old_invariants.update(cause.invariant for cause in examination.causes)
        # The accounts of a run that an old bug has derailed change with any fix, for better or for worse.
        derailed_by_an_old_bug = any(violation.derails for violation in _without(ours, news))
        return [
            Lead(number, examination, new, base_fails_first=any(_may_hide(one, new) for one in gone))
            for new in leading(news)
            if not (new.turn is None and derailed_by_an_old_bug)
        ]

    def investigate(self, examiner: Examiner, lead: Lead) -> Finding | Doubtful | None:
        """None if the base shows it too, on another try."""
        drawn, ours = lead.examination.drawn, lead.violation
        steady = True
        for _ in lead.reruns:
            if not _without([ours], self.violations(drawn)):
                return None
            steady = steady and ours.mark in examiner.examine(drawn).marks
        if not steady:
            return Doubtful(lead.as_finding("flaky"))

        def not_on_the_base(examination: Examination) -> Violation | None:
            alike = list(lead.same_signature(examination))
            return next(iter(alike and _without(alike, self.violations(examination.drawn))), None)

        finding = investigate(examiner, lead, not_on_the_base)
        finding.base_fails_too = bool(self.violations(finding.examination.drawn))
        return Doubtful(finding) if lead.base_fails_first else finding


def _without(violations: list[Violation], others: list[Violation]) -> list[Violation]:
    marks = {other.mark for other in others}
    return [violation for violation in violations if violation.mark not in marks]


def _may_hide(theirs: Violation, ours: Violation) -> bool:
    if ours.turn is None or theirs.turn is None:
        return ours.turn is None
    return theirs.turn < ours.turn or (theirs.turn == ours.turn and theirs.derails)
