"""The invariants: pure functions from evidence to violations."""

from collections.abc import Sequence
from typing import Final

from loopcheck.contract.messages import Outcome
from loopcheck.invariants.accounts import check_accounts
from loopcheck.invariants.flow import check_flow
from loopcheck.invariants.model import Evidence, Invariant, Signature, Violation
from loopcheck.invariants.own import check_own

__all__ = ["BUILT_IN", "Evidence", "Invariant", "Signature", "Violation", "judge"]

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
        "points, counts, replies and time add up exactly",
        needs_any=frozenset({"reply", "points", "seconds", "counters"}),
    ),
    Invariant("asked-once", "every expected ask is raised once, no other, and each gets its own answer"),
    Invariant("right-ending", "the run takes the oracle's path to the oracle's status"),
    Invariant(
        "honest-pending",
        "a paused run lists exactly its open asks, under distinct ids",
        needs_any=frozenset({"pending-view"}),
    ),
    Invariant(
        "answer-once",
        "a repeated or late answer is refused or changes nothing",
        needs_any=frozenset({"resend", "ambiguous"}),
    ),
    Invariant(
        "run-isolation",
        "interleaved runs, and a loop body and its siblings, do not leak into each other",
        needs_any=frozenset({"second-run", "concurrent"}),
    ),
)


def judge(evidence: Evidence, invariants: Sequence[Invariant] = BUILT_IN) -> list[Violation]:
    """The violations, earliest divergence first."""
    runs = range(len(evidence.expected))
    violations = [violation for run in runs for violation in check_flow(evidence, run)]
    violations.sort(key=lambda violation: violation.turn or 0)
    for position, later in enumerate(violations):
        later.consequence = any(earlier.spreads for earlier in violations[:position])
    derailed = any(violation.derails for violation in violations)
    spread = any(violation.spreads for violation in violations)
    for run in runs:
        if not derailed or _has_ended(evidence, run):
            for violation in check_accounts(evidence, run):
                violation.run, violation.consequence = run, spread
                violations.append(violation)
    if invariants is BUILT_IN:
        return violations
    for invariant in invariants:
        violations += check_own(invariant, evidence)
    selected = {invariant.name for invariant in invariants}
    violations = [violation for violation in violations if violation.invariant in selected]
    if violations:
        violations[0].consequence = False
    return violations


def _has_ended(evidence: Evidence, run: int) -> bool:
    outcomes = (turn.outcome for turn in evidence.history.turns if turn.request.run == run)
    return any(isinstance(outcome, Outcome) and outcome.status in ("done", "failed") for outcome in outcomes)
