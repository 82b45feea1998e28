"""Tells what a build does wrong from what its base build does wrong already."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.diagnosis.finding import Finding, Pattern
from loopcheck.diagnosis.investigation import Lead, investigate, leading
from loopcheck.invariants import Signature, Violation
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.support import unsupported


@dataclass
class BaseTally:
    """Counts of cases."""

    old: int = 0
    """Those that fail on this build only as they do on the base."""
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


class Old(NamedTuple):
    """The base has this bug too. With a pattern, an earlier bug of the base kept it from showing in the case."""

    hidden: Pattern | None = None


class Unsteady(NamedTuple):
    """It shows only now and then, so one case cannot tell whether the base has it."""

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
        elif ours and not news:
            tally.old += 1
            tally.old_invariants.update(cause.invariant for cause in examination.causes)
        return [
            Lead(number, examination, new, differs_both_ways=any(_comes_first(one, new) for one in gone))
            for new in leading(news)
        ]

    def investigate(self, examiner: Examiner, lead: Lead) -> Finding | Old | Unsteady:
        drawn, ours = lead.examination.drawn, lead.violation
        steady = True
        for _ in lead.reruns:
            if not _without([ours], self.violations(drawn)):
                return Old()
            steady = steady and ours.mark in examiner.examine(drawn).marks
        if not steady:
            return Unsteady(lead.as_finding("flaky"))
        if lead.differs_both_ways:
            # A fix may have laid an older bug bare. If so, the base shows it in a case that lacks the fixed one.
            smallest = investigate(examiner, lead)
            if not _without([smallest.violation], self.violations(smallest.examination.drawn)):
                return Old(smallest.pattern)

        def not_on_the_base(examination: Examination) -> Violation | None:
            alike = list(lead.same_signature(examination))
            return next(iter(alike and _without(alike, self.violations(examination.drawn))), None)

        return investigate(examiner, lead, not_on_the_base)


def _without(violations: list[Violation], others: list[Violation]) -> list[Violation]:
    marks = {other.mark for other in others}
    return [violation for violation in violations if violation.mark not in marks]


def _comes_first(one: Violation, other: Violation) -> bool:
    return other.turn is None or (one.turn is not None and one.turn <= other.turn)
