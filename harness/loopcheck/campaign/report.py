"""The result of a campaign, as a value. Every report format is written from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, Literal, TypeAlias

from loopcheck.baseline.against import BaseTally
from loopcheck.baseline.known import KnownBug
from loopcheck.campaign.coverage import Coverage
from loopcheck.campaign.engines import Engine
from loopcheck.campaign.settings import Settings
from loopcheck.diagnosis.finding import Finding
from loopcheck.invariants import Invariant
from loopcheck.invariants.exercise import EXERCISES
from loopcheck.text import counted
from loopcheck_strategies.capabilities import Capabilities

Verdict: TypeAlias = Literal["pass", "fail", "inconclusive"]
InvariantStatus: TypeAlias = Literal["pass", "fail", "known", "not applicable", "inconclusive"]

EXIT_CODES: Final[dict[Verdict, int]] = {"pass": 0, "fail": 1, "inconclusive": 3}
MIN_PAUSES_IN_LOOPS: Final = 10
NO_ENGINE_NAMED: Final = "No engine was named, so this run tested loopcheck's own bundled reference engine."


@dataclass(frozen=True)
class InvariantResult:
    name: str
    holds_when: str
    status: InvariantStatus
    reason: str = ""


@dataclass
class Comparison:
    base: str
    """The base build's name and version."""
    tally: BaseTally = field(default_factory=BaseTally)


@dataclass
class Report:
    engine_options: str | None
    """The command-line options that select this engine, for `loopcheck replay`, if any can."""
    checked: Sequence[Invariant]
    seed: int
    engine: str = "unknown"
    version: str = "unknown"
    capabilities: Capabilities = field(default_factory=Capabilities)
    cases: int = 0
    seconds: float = 0.0
    findings: list[Finding] = field(default_factory=list)
    coverage: Coverage = field(default_factory=Coverage)
    unfinished: str | None = "the campaign did not finish"
    """Why the campaign did not use up its budget, if so."""
    supervised: bool = True
    cautions: list[str] = field(default_factory=list)
    baseline_use: Literal["none", "gate", "update"] = "none"
    baseline: list[KnownBug] = field(default_factory=list)
    baseline_updated: bool = False
    unremembered: int = 0
    """The failing cases that were waived though the baseline has no memory of them."""
    comparison: Comparison | None = None
    vanished: list[str] = field(default_factory=list)
    """Capabilities that the baseline, or the base build, had and the adapter has no more."""
    replay_program: str = "loopcheck replay"

    @classmethod
    def before_the_campaign(cls, settings: Settings) -> "Report":
        report = cls(settings.engine_options(), settings.load_invariants(), settings.seed)
        if settings.baseline:
            report.baseline_use = "update" if settings.update_baseline else "gate"
        if settings.engine == Engine():
            report.cautions.append(NO_ENGINE_NAMED)
        return report

    @property
    def shrunk_cases(self) -> list[Finding]:
        return [member for finding in self.findings for member in (finding, *finding.variants)]

    @property
    def stale(self) -> list[str]:
        cases = [f"{known.saved.path.name} {known.stale}" for known in self.baseline if known.stale]
        return cases + [f"the adapter no longer has: {ability}" for ability in self.vanished]

    @property
    def shortfall(self) -> str | None:
        """Why finding nothing would mean nothing, if so."""
        if self.coverage.unanswered:
            return f"the engine took none of {counted(self.coverage.unanswered, 'answer')}"
        if self.unfinished:
            return self.unfinished
        applicable = [invariant for invariant in self.checked if invariant.applies_to(self.capabilities)]
        if not applicable:
            return "none of the selected invariants applies to this engine"
        if (resumed := self.coverage.pauses_in_loops) < MIN_PAUSES_IN_LOOPS:
            return f"only {resumed} pauses inside a loop were resumed, and a pass needs {MIN_PAUSES_IN_LOOPS}"
        idle = [invariant.name for invariant in applicable if not self._is_exercised(invariant)]
        # A strategy may rightly leave a check out, but no strategy keeps an engine from giving its record.
        if "complete-detail-tree" in idle or len(idle) == len(applicable):
            return EXERCISES["complete-detail-tree" if "complete-detail-tree" in idle else idle[0]].lack
        return None

    @property
    def verdict(self) -> Verdict:
        if self.baseline_use == "update":
            return "pass" if self.baseline_updated else "inconclusive"
        # An engine that takes no answer cannot show whether its known bugs are still there.
        if (self.findings or self.stale) and not (self.baseline_use == "gate" and self.coverage.unanswered):
            return "fail"
        return "inconclusive" if self.shortfall else "pass"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def invariants(self) -> list[InvariantResult]:
        return [InvariantResult(one.name, one.holds_when, *self._status(one)) for one in self.checked]

    @property
    def origins(self) -> Counter[str]:
        return Counter(finding.origin for finding in self.findings if finding.origin)

    def findings_of(self, invariant: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.invariant == invariant]

    def _is_exercised(self, invariant: Invariant) -> bool:
        return invariant.name not in EXERCISES or invariant.name in self.coverage.exercised

    def _status(self, invariant: Invariant) -> tuple[InvariantStatus, str]:
        name = invariant.name
        if found := self.findings_of(name):
            return "known" if self.baseline_updated else "fail", counted(len(found), "finding")
        if any(pattern.signature.invariant == name for known in self.baseline for pattern in known.patterns):
            return "known", "fails only as the baseline says"
        if self.comparison and name in self.comparison.tally.old_invariants:
            return "known", "fails only as the base build does"
        if not invariant.applies_to(self.capabilities):
            return "not applicable", f"the adapter declares none of: {', '.join(sorted(invariant.needs_any))}"
        if self.shortfall:
            return "inconclusive", self.shortfall
        return ("pass", "") if self._is_exercised(invariant) else ("inconclusive", EXERCISES[name].lack)
