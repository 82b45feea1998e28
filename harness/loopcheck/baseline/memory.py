"""What the gate's own cases showed when the baseline was made."""

import hashlib
from dataclasses import dataclass, field
from itertools import islice
from typing import Final

from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.diagnosis.finding import Finding, Pattern
from loopcheck.diagnosis.investigation import Lead, investigate
from loopcheck.invariants import Violation
from loopcheck_strategies.case import Case
from loopcheck_strategies.casefile import case_to_json

MAX_CASES: Final = 5000
_RUNS_OF_A_FAILING_CASE: Final = 3  # a racy engine may show a bug in more than one way


@dataclass
class Memory:
    """By the digest of each case, the digests of its marks. Those of a case that passed are the empty text."""

    cases: dict[str, str] = field(default_factory=dict)

    def learn(self, examiner: Examiner, examination: Examination) -> None:
        marks = set(examination.marks)
        if marks and not examination.evidence.history.stalled:
            for _ in range(_RUNS_OF_A_FAILING_CASE - 1):
                marks |= examiner.examine(examination.drawn).marks
        self.cases[_case_digest(examination.drawn.case)] = " ".join(sorted(map(_mark_digest, marks)))

    def merge(self, other: "Memory") -> None:
        """What is here already stays, and comes first where there is no room for all."""
        new = (entry for entry in other.cases.items() if entry[0] not in self.cases)
        self.cases |= dict(islice(new, max(MAX_CASES - len(self.cases), 0)))

    def news_in(self, examination: Examination) -> list[Violation] | None:
        """The violations that the case did not show then. None if it is not remembered."""
        shown = self.cases.get(_case_digest(examination.drawn.case))
        if shown is None:
            return None
        return [violation for violation in examination.violations if _mark_digest(violation.mark) not in shown.split()]


def investigate_change(examiner: Examiner, lead: Lead, known: list[Pattern]) -> Finding | None:
    """For a violation that has a known bug's pattern, but is new to its case. None unless it shows every time."""
    ours = lead.violation
    if not all(ours.mark in examiner.examine(lead.examination.drawn).marks for _ in lead.reruns):
        return None

    def at_the_same_step(examination: Examination) -> Violation | None:
        return next((theirs for theirs in lead.same_signature(examination) if theirs.step == ours.step), None)

    finding = investigate(examiner, lead, at_the_same_step)
    # A shrunk case that is waived may show nothing but the known bug, so only the remembered case is evidence.
    waived = finding.violation.consequence or any(pattern.covers(finding.pattern) for pattern in known)
    return lead.as_finding() if waived else finding


def _case_digest(case: Case) -> str:
    return _digest(repr(case_to_json(case)), 16)


def _mark_digest(mark: str) -> str:
    return _digest(mark, 6)


def _digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:length]
