"""The result of a campaign, as a value. Every report format is written from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, Literal, TypeAlias

from loopcheck.campaign.coverage import Coverage
from loopcheck.diagnosis.finding import Finding
from loopcheck.invariants import Invariant
from loopcheck.reporting import narrative
from loopcheck_strategies.capabilities import Capabilities

Verdict: TypeAlias = Literal["pass", "fail", "inconclusive"]
Status: TypeAlias = Literal["pass", "fail", "known", "not applicable", "inconclusive"]

EXIT_CODES: Final[dict[Verdict, int]] = {"pass": 0, "fail": 1, "inconclusive": 3}
MIN_PAUSES_IN_LOOPS: Final = 10


@dataclass
class Replayed:
    """A baseline's case, run again."""

    path: Path
    invariant: str
    stale: str | None
    """Why the baseline no longer holds here, if so."""
    finding: Finding | None
    """The known bug as it showed this time."""
    waived: int = 0
    rare_variants: list[Finding] = field(default_factory=list)
    """Cases that the baseline lacks, but that are taken for this bug. docs/baselines.md has the rule."""


@dataclass(frozen=True)
class InvariantResult:
    name: str
    holds_when: str
    status: Status
    reason: str = ""


@dataclass
class Report:
    engine: str
    version: str
    capabilities: Capabilities
    engine_options: str | None
    """The command-line options that select this engine, for `loopcheck replay`, if any can."""
    checked: Sequence[Invariant]
    seed: int
    cases: int = 0
    seconds: float = 0.0
    findings: list[Finding] = field(default_factory=list)
    baseline: list[Replayed] = field(default_factory=list)
    vanished: list[str] = field(default_factory=list)
    """Capabilities that the baseline had and the adapter has no more."""
    coverage: Coverage = field(default_factory=Coverage)
    unfinished: str | None = None
    """Why the campaign did not use up its budget, if so."""
    baseline_updated: bool = False
    replay_program: str = narrative.REPLAY_PROGRAM

    @property
    def saved_findings(self) -> list[Finding]:
        """All that get a case file."""
        return self.findings + [variant for known in self.baseline for variant in known.rare_variants]

    @property
    def stale(self) -> list[str]:
        cases = [f"{known.path.name} {known.stale}" for known in self.baseline if known.stale]
        return cases + [f"the adapter no longer has: {ability}" for ability in self.vanished]

    @property
    def shortfall(self) -> str | None:
        """Why finding nothing would mean nothing, if so."""
        if self.unfinished:
            return self.unfinished
        if not any(invariant.applies_to(self.capabilities) for invariant in self.checked):
            return "none of the selected invariants applies to this engine"
        # A run that a known bug cut short is no coverage, but it does show that the gate looked there.
        tried = self.coverage.pauses_in_loops + sum(known.waived for known in self.baseline)
        if tried < MIN_PAUSES_IN_LOOPS:
            return f"only {tried} pauses inside a loop were resumed, and a pass needs {MIN_PAUSES_IN_LOOPS}"
        return None

    @property
    def verdict(self) -> Verdict:
        if (self.findings or self.stale) and not self.baseline_updated:
            return "fail"
        return "inconclusive" if self.shortfall else "pass"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def invariants(self) -> list[InvariantResult]:
        return [InvariantResult(one.name, one.holds_when, *self._status(one)) for one in self.checked]

    def replay_command(self, case_file: Path) -> str:
        return narrative.replay_command(case_file, self.engine_options, self.replay_program)

    def findings_of(self, invariant: str) -> list[Finding]:
        return [finding for finding in self.findings if _breaks(finding, invariant)]

    def _status(self, invariant: Invariant) -> tuple[Status, str]:
        name, events = invariant.name, self.coverage.events
        if found := self.findings_of(name):
            return "known" if self.baseline_updated else "fail", f"{len(found)} finding{'s' * (len(found) > 1)}"
        if any(known.finding and _breaks(known.finding, name) for known in self.baseline):
            return "known", "fails only as the baseline says"
        if not invariant.applies_to(self.capabilities):
            return "not applicable", f"the adapter declares none of: {', '.join(sorted(invariant.needs_any))}"
        if self.shortfall:
            return "inconclusive", self.shortfall
        if name == "answer-once" and not events["stray_answers"]:
            return "inconclusive", "no repeated or late answer was sent"
        if name == "run-isolation" and not (events["second_runs"] or self.coverage.by("container")["concurrent"]):
            return "inconclusive", "no case had a second run or a pause in a concurrent loop"
        return "pass", ""


def _breaks(finding: Finding, invariant: str) -> bool:
    members = (finding, *finding.variants)
    return any(signature.invariant == invariant for member in members for signature in member.bug.signatures)
