"""The known bugs as they show today, and the one rule by which they waive a violation."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final

from loopcheck.baseline.folder import SavedCase
from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.diagnosis.finding import Finding, Pattern, Resemblance
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.traits import Trait, traits

_TRIES: Final = 6


@dataclass
class KnownBug:
    """A saved case, run again."""

    saved: SavedCase
    examination: Examination | None = None
    finding: Finding | None = None
    """The bug as it showed this time."""
    stale: str | None = None
    """Why the baseline no longer holds here, if so."""
    patterns: list[Pattern] = field(default_factory=list)
    waived: int = 0

    @property
    def sentence(self) -> str:
        return self.finding.violation.sentence if self.finding else self.saved.sentence


def replay_saved(examiner: Examiner, saved: SavedCase) -> KnownBug:
    """The trigger comes from the case itself, and a listed signature counts only if the case shows it."""
    drawn, leading = Drawn.of(saved.case), saved.signatures[0]
    if reason := unsupported(saved.case, drawn.expected, examiner.capabilities):
        return KnownBug(saved, stale=f"can no longer run: {reason}")
    if all(invariant.name != leading.invariant for invariant in examiner.invariants):
        return KnownBug(saved)
    for _ in range(_TRIES):
        examination = examiner.examine(drawn)
        if violation := next((one for one in examination.violations if one.signature == leading), None):
            finding = Finding(examination, violation, "flaky" if saved.flaky else "steady")
            others = (cause for cause in examination.causes if cause.signature in saved.signatures[1:])
            patterns = [finding.pattern, *(Pattern.of(examination, cause) for cause in others)]
            return KnownBug(saved, examination, finding, patterns=patterns)
        if examination.evidence.history.stalled:
            break
    if not saved.flaky:
        return KnownBug(
            saved, examination, stale="now fails in another way" if examination.violations else "now passes"
        )
    # With no violation to hand, what was noted about its place can only come from the file.
    of_the_case = traits(drawn, examiner.capabilities)
    noted = (Trait("noted", text) for text in saved.trigger - set(map(str, of_the_case)) - _FORMAT_1_SUMMARIES)
    return KnownBug(saved, examination, patterns=[Pattern(leading, of_the_case.union(noted))])


_FORMAT_1_SUMMARIES: Final = {"special-value", "stray"}
"""Texts in stored triggers that only sum up other traits."""


def waiving(bugs: Sequence[KnownBug], pattern: Pattern) -> KnownBug | None:
    return next((bug for bug in bugs if any(known.covers(pattern) for known in bug.patterns)), None)


def resemblance(bugs: Sequence[KnownBug], finding: Finding) -> Resemblance | None:
    """A hint for the reader. No verdict depends on it."""
    candidates = (
        Resemblance(bug.sentence, known.traits - finding.trigger)
        for bug in bugs
        for known in bug.patterns
        if known.signature == finding.signature
    )
    return min(candidates, key=lambda candidate: len(candidate.lacking), default=None)
