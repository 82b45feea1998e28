"""The invariants: pure functions from evidence to violations."""

from collections.abc import Sequence
from typing import Final

from loopcheck.execution.history import Breakdown
from loopcheck.invariants.accounts import check_accounts
from loopcheck.invariants.flow import check_closing, check_flow
from loopcheck.invariants.model import Effect, Evidence, Invariant, Signature, Violation
from loopcheck.invariants.own import check_own
from loopcheck.invariants.replies import check_reply_order
from loopcheck.invariants.views import check_views
from loopcheck.redaction import redacted

__all__ = ["BUILT_IN", "Effect", "Evidence", "Invariant", "Signature", "Violation", "judge", "select"]

BUILT_IN: Final = (
    Invariant("no-restart", "nothing finished runs again; the run goes on from the ask"),
    Invariant("variable-preserved", "every step sees the oracle's values, type-exact"),
    Invariant(
        "complete-detail-tree",
        "the engine's own record has each executed step once, in the right place",
        needs_any=frozenset({"record", "partial-record"}),
    ),
    Invariant(
        "no-double-count",
        "points, counts, replies and time add up exactly, and replies come in order",
        needs_any=frozenset({"reply", "points", "seconds", "counters"}),
    ),
    Invariant("asked-once", "every expected ask is raised once, no other, and each gets its own answer"),
    Invariant("right-ending", "the run takes the oracle's path to the oracle's status"),
    Invariant(
        "honest-pending",
        "a paused run lists only open asks and drops none, under distinct ids, in every view",
        needs_any=frozenset({"pending-view"}),
    ),
    Invariant(
        "answer-once",
        "a repeated or late answer is refused or changes nothing",
        needs_any=frozenset({"resend", "ambiguous", "old-save-refused"}),
    ),
    Invariant(
        "run-isolation",
        "interleaved runs, and a loop body and its siblings, do not leak into each other",
        needs_any=frozenset({"second-run", "concurrent"}),
    ),
)


def judge(evidence: Evidence) -> list[Violation]:
    """The violations of the built-in invariants, earliest divergence first."""
    runs = range(len(evidence.expected))
    violations = [violation for run in runs for violation in check_flow(evidence, run)]
    violations.sort(key=lambda violation: violation.turn or 0)
    effects: set[Effect] = set()
    for violation in violations:
        violation.consequence = bool(effects)
        effects |= {violation.effect} - {Effect.NONE}
    unreadable = any(isinstance(reading.views, Breakdown) for reading in evidence.history.readings[-1:])
    for run in runs:
        if not (Effect.DERAILS in effects or unreadable) or run in evidence.history.ended:
            for violation in check_accounts(evidence, run):
                violation.run = run
                violation.consequence |= bool(effects)
                violations.append(violation)
    # A bug that also shows in another way is reported in that way, so that it stays one finding.
    for run in () if Effect.DERAILS in effects else runs:
        for violation in (*check_reply_order(evidence, run), *(wrong for wrong, _ in check_views(evidence, run))):
            violation.consequence = bool(violations)
            violations.append(violation)
    return violations + check_closing(evidence.history)


def select(violations: list[Violation], evidence: Evidence, invariants: Sequence[Invariant]) -> list[Violation]:
    """What the user asked for: the violations of the chosen built-in invariants, and those of their own."""
    if violations:
        names = {invariant.name for invariant in invariants}
        violations = [violation for violation in violations if violation.invariant in names]
    for invariant in invariants:
        if invariant.check:
            violations = violations + check_own(invariant, evidence)
    if violations:
        violations[0].consequence = False
    for violation in violations:
        violation.error = violation.error and redacted(violation.error)
    return violations
