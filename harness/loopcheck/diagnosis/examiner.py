"""Runs one case and judges it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from loopcheck.contract.adapter import JUDGED_BY_CONTROL, RECORD_FEATURES
from loopcheck.diagnosis import variations
from loopcheck.execution.history import History
from loopcheck.execution.runner import Execute, Subject, execute
from loopcheck.invariants import BUILT_IN, Effect, Evidence, Invariant, Signature, Violation, judge, select
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.grammar import Drawn


@dataclass(slots=True)
class Examination:
    drawn: Drawn
    evidence: Evidence
    violations: list[Violation]
    derailed: bool = False
    """Whether a run left the oracle's path, even if the invariant that says so is not selected."""

    @property
    def causes(self) -> list[Violation]:
        """The violations that no earlier one explains."""
        return [violation for violation in self.violations if not violation.consequence]

    @property
    def marks(self) -> frozenset[str]:
        return frozenset(violation.mark for violation in self.violations)

    def shows(self, signature: Signature) -> Violation | None:
        return next((violation for violation in self.causes if violation.signature == signature), None)


@dataclass(frozen=True)
class Examiner:
    subject: Subject
    invariants: Sequence[Invariant] = BUILT_IN
    execute: Execute = execute

    @property
    def capabilities(self) -> Capabilities:
        return self.subject.capabilities

    def examine(self, drawn: Drawn) -> Examination:
        evidence = self._gather(drawn)
        violations = judge(evidence)
        derailed = any(violation.derails for violation in violations)
        if violations and drawn.case.script.second_run and any(one.name == "run-isolation" for one in self.invariants):
            violations = self._blame_interleaving(drawn, violations)
        return Examination(drawn, evidence, select(violations, evidence, self.invariants), derailed)

    def nearer_the_cause(self, examination: Examination) -> Examination:
        """A wrong turn or a wrong record may follow from something that no task saw. If so, that is the one to tell."""
        first = _first_to_spread(examination.violations)
        is_about_a_listing = first.invariant == "honest-pending" and first.effect is Effect.NONE
        if first.effect is Effect.WRONG_VALUE or first.error or first.step_kind == "total" or is_about_a_listing:
            return examination
        case = None if examination.evidence.history.stalled else variations.witnessed(examination.drawn.case)
        if case is None:
            return examination
        nearer = self.examine(Drawn.of(case))
        explaining = {Effect.WRONG_VALUE} if first.derails else {Effect.WRONG_VALUE, Effect.DERAILS}
        return nearer if any(cause.effect in explaining for cause in nearer.causes) else examination

    def control(self, drawn: Drawn) -> Drawn:
        return variations.control(drawn, fixed_outputs=self.subject.adapter.fixed_outputs)

    def with_timeout(self, seconds: float) -> "Examiner":
        return replace(self, subject=replace(self.subject, timeout=seconds))

    def _gather(self, drawn: Drawn) -> Evidence:
        in_force = self.capabilities.under(drawn.case.script.options)
        evidence = Evidence(drawn.case, drawn.expected, self.execute(drawn, self.subject), in_force)
        if drawn.expected[0].asks and self._needs_control(drawn, evidence.history):
            evidence.control = self.execute(self.control(drawn), self.subject)
        return evidence

    def _needs_control(self, drawn: Drawn, history: History) -> bool:
        features = self.capabilities.under(drawn.case.script.options).features
        if history.records:
            return not features.isdisjoint(JUDGED_BY_CONTROL)
        if features.isdisjoint(RECORD_FEATURES) or not history.ended:
            return False
        # Either these options keep no record, which one task is enough to show, or pausing may have lost it.
        return bool(self.execute(variations.one_task(drawn), self.subject).records)

    def _blame_interleaving(self, drawn: Drawn, violations: list[Violation]) -> list[Violation]:
        """What goes wrong only beside another run is a leak between runs, whatever it looks like."""
        first = _first_to_spread(violations)
        for solo in variations.alone(drawn, first.run):
            alone = judge(self._gather(solo))
            if any(found.signature == first.signature or found.effect is not Effect.NONE for found in alone):
                return violations
        # A failure that does not come back says nothing of the other run.
        if all(found.signature != first.signature for found in judge(self._gather(drawn))):
            return violations
        sentence = f"Only beside another run: {first.sentence}"
        leak = replace(
            first, invariant="run-isolation", symptom="runs-interfere", step_kind="run", error="", sentence=sentence
        )
        return [leak, *(replace(violation, consequence=True) for violation in violations if violation is not first)]


def _first_to_spread(violations: list[Violation]) -> Violation:
    return next((violation for violation in violations if violation.effect is not Effect.NONE), violations[0])
