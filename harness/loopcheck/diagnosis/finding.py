"""A failure, with all that is known of it."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

from loopcheck.diagnosis.examiner import Examination
from loopcheck.invariants import Signature, Violation
from loopcheck_strategies.case import Case
from loopcheck_strategies.casefile import dump_case
from loopcheck_strategies.traits import Trait, Traits, traits

Kind: TypeAlias = Literal["steady", "flaky", "not caused by pausing"]
Origin: TypeAlias = Literal["old build", "new build", "both", "caused by the switch"]


class Pattern(NamedTuple):
    """How a violation shows, and what is special about the case and the place in which it does."""

    signature: Signature
    traits: Traits

    @classmethod
    def of(cls, examination: Examination, violation: Violation) -> "Pattern":
        noted = (Trait("noted", text) for text in violation.traits)
        return cls(violation.signature, traits(examination.drawn, examination.evidence.capabilities).union(noted))

    def covers(self, other: "Pattern") -> bool:
        """The one test for "seen before". Both parts count, since a new bug can show just like a known one."""
        return self.signature == other.signature and self.traits <= other.traits


class Resemblance(NamedTuple):
    """A known bug with the same signature, which does not waive the finding."""

    sentence: str
    lacking: Traits
    """The part of its trigger that the finding does without. If there is none, the baseline remembers a better day."""


@dataclass
class Finding:
    examination: Examination
    """Of the shrunk case."""
    violation: Violation
    kind: Kind = "steady"
    found_at: int = 0
    """The case's number, from 1, or 0 for a saved case."""
    original_steps: int = 0
    shrink_runs: int = 0
    failing_cases: int = 1
    origin: Origin | None = None
    """Which build is at fault, where a run is paused on one and resumed on another."""
    resembles: Resemblance | None = None
    base_fails_too: bool = False
    """Whether the base build, though it does not show this violation, fails the case in some way."""
    variants: "list[Finding]" = field(default_factory=list)
    """The other shrunk cases with this signature."""
    pattern: Pattern = field(init=False)

    def __post_init__(self) -> None:
        self.original_steps = self.original_steps or self.steps
        self.pattern = Pattern.of(self.examination, self.violation)

    @property
    def case(self) -> Case:
        return self.examination.drawn.case

    @property
    def invariant(self) -> str:
        return self.violation.invariant

    @property
    def signature(self) -> Signature:
        return self.pattern.signature

    @property
    def trigger(self) -> Traits:
        """The traits that shrinking could not remove."""
        return self.pattern.traits

    @property
    def steps(self) -> int:
        return self.case.workflow.size

    @property
    def consequences(self) -> list[Violation]:
        """The first violation of each other signature."""
        firsts: dict[Signature, Violation] = {self.signature: self.violation}
        for violation in self.examination.violations:
            firsts.setdefault(violation.signature, violation)
        return list(firsts.values())[1:]

    def file_name(self) -> str:
        """Follows the content, so that the same case keeps its name and no other takes it."""
        digest = hashlib.sha256(f"{dump_case(self.case)}{self.signature}".encode(errors="backslashreplace"))
        return f"{self.invariant}-{digest.hexdigest()[:8]}.json"


def grouped(findings: list[Finding]) -> list[Finding]:
    """For display only: the smallest case of each signature leads, and the others are its variants."""
    groups: dict[tuple[Signature, Origin | None], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.signature, finding.origin), []).append(finding)
    return [_united(sorted(group, key=lambda finding: finding.steps)) for group in groups.values()]


def _united(group: list[Finding]) -> Finding:
    found_at, failing_cases = min(one.found_at for one in group), sum(one.failing_cases for one in group)
    return replace(group[0], variants=group[1:], found_at=found_at, failing_cases=failing_cases)
