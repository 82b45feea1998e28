"""From a failing case to a finding: run it again, run its control, and shrink it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final, Literal, TypeAlias

from loopcheck.baseline.known import KnownBug
from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.execution.interruption import Interrupted
from loopcheck.invariants import Signature, Violation
from loopcheck_strategies.case import Case
from loopcheck_strategies.casefile import dump_case
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.shrinker import StopShrinking, shrink
from loopcheck_strategies.traits import traits

Kind: TypeAlias = Literal["steady", "flaky", "not caused by pausing"]

_MAX_HANGS_WHILE_SHRINKING: Final = 30
_STEADY_RUNS: Final = 8  # for a shrunk case to count as steady when its original was not
_MIN_TIMEOUT: Final = 2.0


@dataclass
class Finding:
    examination: Examination
    """Of the shrunk case."""
    violation: Violation
    kind: Kind
    bug: KnownBug
    found_at: int
    """The case's number, from 1, or 0 for a saved case."""
    original_steps: int
    shrink_runs: int = 0
    failing_cases: int = 1
    variants: "list[Finding]" = field(default_factory=list)
    """Other shrunk cases of the same bug."""

    @classmethod
    def unshrunk(
        cls, examination: Examination, violation: Violation, found_at: int, kind: Kind = "steady"
    ) -> "Finding":
        signatures = frozenset(cause.signature for cause in examination.causes)
        bug = KnownBug(signatures, traits(examination.drawn, examination.evidence.capabilities) | violation.traits)
        return cls(examination, violation, kind, bug, found_at, examination.drawn.case.workflow.size)

    @property
    def case(self) -> Case:
        return self.examination.drawn.case

    @property
    def invariant(self) -> str:
        return self.violation.invariant

    @property
    def signature(self) -> Signature:
        return self.violation.signature

    @property
    def steps(self) -> int:
        return self.case.workflow.size

    @property
    def consequences(self) -> list[Violation]:
        return [violation for violation in self.examination.violations if violation is not self.violation]

    def file_name(self) -> str:
        """Follows the content, so that the same case keeps its name and no other takes it."""
        digest = hashlib.sha256((dump_case(self.case) + str(self.signature)).encode()).hexdigest()
        return f"{self.invariant}-{digest[:8]}.json"


def classify(examiner: Examiner, examination: Examination, signature: Signature) -> Kind:
    drawn = examination.drawn
    if not examiner.examine(drawn).shows(signature):
        return "flaky"
    return "not caused by pausing" if _control_shows(examiner, drawn, signature) else "steady"


def _control_shows(examiner: Examiner, drawn: Drawn, signature: Signature) -> bool:
    return not drawn.expected[0].asks or examiner.examine(examiner.control(drawn)).shows(signature) is not None


def investigate(examiner: Examiner, examination: Examination, violation: Violation, found_at: int) -> Finding:
    """Keeps the evidence in hand at every point, so that a flaky failure or an interruption loses nothing."""
    signature = violation.signature
    search = _Search(examiner, examination, violation)
    with suppress(Interrupted):
        search.kind = classify(examiner, examination, signature)
        shrink(examination.drawn.case, search.still_fails, capabilities=examiner.capabilities)
        if search.best is not examination:
            kind_when_small = classify(examiner, search.best, signature)
            reruns = (examiner.examine(search.best.drawn).shows(signature) for _ in range(_STEADY_RUNS))
            if kind_when_small == "flaky" and violation.symptom == "hang":
                search.best, search.violation = examination, violation  # it was only slower than the shorter timeout
            elif search.kind != "flaky" or all(reruns):
                search.kind = kind_when_small
    finding = Finding.unshrunk(search.best, search.violation, found_at, search.kind)
    finding.original_steps, finding.shrink_runs = examination.drawn.case.workflow.size, search.runs
    return finding


class _Search:
    def __init__(self, examiner: Examiner, best: Examination, violation: Violation) -> None:
        timeout = examiner.subject.timeout
        # Once the engine is known to hang, more hangs are likely, whichever bug is being shrunk.
        self.impatient = examiner.with_timeout(min(timeout, max(_MIN_TIMEOUT, timeout / 10)))
        self.examiner = self.impatient if violation.symptom == "hang" else examiner
        self.best = best
        self.violation = violation
        self.kind: Kind = "steady"
        self.runs = 0
        self.hangs = 0

    def still_fails(self, case: Case) -> bool:
        if self.hangs >= _MAX_HANGS_WHILE_SHRINKING:
            raise StopShrinking
        drawn = Drawn.of(case)
        if self.kind == "steady" and not drawn.expected[0].asks:
            return False
        for _ in range(3 if self.kind == "flaky" else 1):
            self.runs += 1
            examination = self.examiner.examine(drawn)
            if examination.hung:
                self.hangs, self.examiner = self.hangs + 1, self.impatient
            if violation := examination.shows(self.violation.signature):
                self.best, self.violation = examination, violation
                return True
        return False
