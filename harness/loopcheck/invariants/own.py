"""Runs a user's check, and blames it by name for anything but violations of its own invariant."""

from collections.abc import Iterable

from loopcheck.errors import UsageError
from loopcheck.invariants.model import Evidence, Invariant, Violation
from loopcheck_strategies.declared import conform
from loopcheck_strategies.errors import InvalidValue, describe_error


def check_own(invariant: Invariant, evidence: Evidence) -> list[Violation]:
    if invariant.check is None or not invariant.applies_to(evidence.capabilities):
        return []
    who = f"the check of the invariant {invariant.name!r}"
    try:
        result = invariant.check(evidence)
        violations = list(result) if isinstance(result, Iterable) and not isinstance(result, str) else None
    except Exception as error:
        raise UsageError(f"{who} raised {describe_error(error)}") from error
    if violations is None:
        raise UsageError(f"{who} returned {result!r:.70}: it should yield Violations, or return a list of them")
    for violation in violations:
        if problem := _problem(violation, invariant, evidence):
            raise UsageError(f"{who} gave {problem}")
    return violations


def _problem(violation: object, invariant: Invariant, evidence: Evidence) -> str | None:
    if not isinstance(violation, Violation):
        return f"{violation!r:.70}, which is not a Violation"
    try:
        conform(violation, Violation)
    except InvalidValue as error:
        return f"a bad {error}"
    if violation.invariant != invariant.name:
        return f"a Violation of {violation.invariant!r}: its first field should be {invariant.name!r}"
    if violation.turn is not None and violation.turn not in range(len(evidence.history.turns)):
        return f"a Violation whose turn, {violation.turn}, is no index into history.turns"
    if violation.run not in range(len(evidence.expected)):
        return f"a Violation whose run, {violation.run}, is no index into expected"
    return None
