"""Runs one case and judges it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from loopcheck.diagnosis import variations
from loopcheck.execution.history import Breakdown
from loopcheck.execution.runner import Subject, execute
from loopcheck.invariants import BUILT_IN, Evidence, Invariant, Signature, Violation, judge
from loopcheck_strategies.grammar import Drawn

_JUDGED_BY_CONTROL = frozenset({"partial-record", "counters"})


@dataclass(slots=True)
class Examination:
    drawn: Drawn
    evidence: Evidence
    violations: list[Violation]

    @property
    def causes(self) -> list[Violation]:
        """The violations that no earlier one explains."""
        return [violation for violation in self.violations if not violation.consequence]

    @property
    def hung(self) -> bool:
        """Whether the case used up its whole timeout."""
        history = self.evidence.history
        ends = (history.turns[-1].outcome, *history.records.values())
        return any(isinstance(end, Breakdown) and end.kind == "hang" for end in ends)

    def shows(self, signature: Signature) -> Violation | None:
        return next((violation for violation in self.causes if violation.signature == signature), None)


class Examiner:
    def __init__(self, subject: Subject, invariants: Sequence[Invariant] = BUILT_IN) -> None:
        self.subject = subject
        self.invariants = invariants
        self.capabilities = subject.adapter.capabilities
        if subject.upgrade:
            # The control never pauses, so it stays on the old build, whose record may rightly have another shape.
            self.capabilities = replace(self.capabilities, features=self.capabilities.features - _JUDGED_BY_CONTROL)
        self._needs_control = not self.capabilities.features.isdisjoint(_JUDGED_BY_CONTROL)
        self._blames_isolation = any(invariant.name == "run-isolation" for invariant in invariants)

    def examine(self, drawn: Drawn) -> Examination:
        evidence = self._gather(drawn)
        examination = Examination(drawn, evidence, judge(evidence, self.invariants))
        if drawn.case.script.second_run and self._blames_isolation:
            return self._blame_interleaving(examination)
        return examination

    def control(self, drawn: Drawn) -> Drawn:
        return variations.control(drawn, fixed_outputs=self.subject.adapter.fixed_outputs)

    def with_timeout(self, seconds: float) -> "Examiner":
        return Examiner(replace(self.subject, timeout=seconds), self.invariants)

    def _gather(self, drawn: Drawn) -> Evidence:
        evidence = Evidence(drawn.case, drawn.expected, execute(drawn, self.subject), self.capabilities)
        if self._needs_control and evidence.history.records and drawn.expected[0].asks:
            evidence.control = execute(self.control(drawn), self.subject)
        return evidence

    def _blame_interleaving(self, together: Examination) -> Examination:
        """What goes wrong only beside another run is a leak between runs, whatever it looks like."""
        violations = together.violations if self.invariants is BUILT_IN else judge(together.evidence)
        if not violations:
            return together
        first = next((violation for violation in violations if violation.spreads), violations[0])
        for solo in variations.alone(together.drawn, first.run):
            if any(found.signature == first.signature or found.spreads for found in judge(self._gather(solo))):
                return together
        # A failure that does not come back says nothing of the other run.
        if all(found.signature != first.signature for found in judge(self._gather(together.drawn))):
            return together
        sentence = f"Only beside another run: {first.sentence}"
        leak = replace(
            first, invariant="run-isolation", symptom="runs-interfere", step_kind="run", error="", sentence=sentence
        )
        rest = [replace(violation, consequence=True) for violation in together.violations if violation != first]
        return Examination(together.drawn, together.evidence, [leak, *rest])
