"""One bug often shows in several ways. This tells, from their triggers, which shrunk cases are one bug.

A restart, say, shows as a task that runs again, as a reply sent twice, or as a counter that is too high: it depends on
what the workflow holds. Such cases have the same trigger, but for the steps that make the damage visible.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Final

from loopcheck.diagnosis.finding import Finding

_ONLOOKERS: Final = (
    "has:task",
    "has:reply",
    "reads",
    "second-pause",
    "second-iteration",
    "value:",
    "at:",
    "special-value",
    "out-of-order",
)
_MECHANISMS: Final = ("ask-in:call", "ask-in:fork", "ask-in:interview")


def group(found: Sequence[Finding]) -> list[Finding]:
    """One finding for each family, in the order found. Its simplest member leads, and the others are its variants."""
    families: list[list[Finding]] = []
    for finding in sorted(found, key=_complexity):
        family = next((family for family in families if _belongs(finding, family)), None)
        if family is None:
            families.append([finding])
        else:
            family.append(finding)
    return sorted(map(_united, families), key=lambda finding: finding.found_at)


def could_explain(known: Finding, other: Finding) -> bool:
    """Whether `other` has the known bug's trigger, and shows something that the known bug could cause."""
    if known.signature == other.signature:
        return True
    if other.violation.spreads and not known.violation.spreads:
        return False
    # A new exception is a new bug, unless it needs the whole combination of options that derails a known one.
    if other.signature.exception and not (known.violation.derails and len(_options(known)) > 1):
        return False
    return _core(known) <= _core(other)


def same_but_for_container(known: Finding, other: Finding) -> bool:
    """Needing the very same combination of options says more than which container set the bug off."""
    return len(_options(known)) > 1 and known.bug.resembles(other.bug, other.signature)


def _complexity(finding: Finding) -> tuple[int, bool, int, int]:
    return len(_core(finding)), not finding.violation.spreads, len(_mechanisms(finding)), -finding.failing_cases


def _belongs(finding: Finding, family: list[Finding]) -> bool:
    """A member other than the head vouches only for cases that hold its whole trigger, or chains would join bugs."""
    head, *rest = family
    return _same_bug(head, finding) or any(_core(one) <= _core(finding) and _same_bug(one, finding) for one in rest)


def _same_bug(simpler: Finding, other: Finding) -> bool:
    """What needs another mechanism, or another way of driving the engine, is taken for another bug."""
    if not could_explain(simpler, other):
        return False
    if other.violation.about_a_value and "at:falsy" in simpler.bug.trigger - other.bug.trigger:
        return False
    if simpler.signature == other.signature and simpler.signature.exception:
        return True
    if simpler.signature == other.signature and _options(simpler) & _options(other):
        return True
    both_values = simpler.violation.about_a_value and other.violation.about_a_value
    if both_values and simpler.bug.manner | {"answer:falsy"} == other.bug.manner | {"answer:falsy"}:
        return _mechanisms(simpler) <= _mechanisms(other)
    if simpler.bug.manner != other.bug.manner:
        return False
    if simpler.signature == other.signature:
        return _mechanisms(simpler) <= _mechanisms(other)
    # Only a derailment can show as anything at all.
    could_follow = other.violation.spreads if simpler.violation.derails else simpler.invariant == other.invariant
    return could_follow and _mechanisms(simpler) == _mechanisms(other)


def _united(family: list[Finding]) -> Finding:
    head, *rest = family
    return replace(
        head,
        found_at=min(member.found_at for member in family),
        failing_cases=sum(member.failing_cases for member in family),
        variants=[
            *head.variants,
            *(variant for member in rest for variant in (replace(member, variants=[]), *member.variants)),
        ],
    )


def _core(finding: Finding) -> set[str]:
    return {trait for trait in finding.bug.trigger if not trait.startswith(_ONLOOKERS)}


def _options(finding: Finding) -> set[str]:
    return {trait for trait in finding.bug.manner if trait.startswith("option:")}


def _mechanisms(finding: Finding) -> frozenset[str]:
    return finding.bug.trigger.intersection(_MECHANISMS)
