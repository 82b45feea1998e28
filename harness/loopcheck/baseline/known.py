"""A known bug: how it shows, and what sets it off."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from loopcheck.invariants import Signature, Violation

_MANNERS = ("pause", "cold", "stray", "second-run", "answer:falsy", "has:fail", "has:caught-fail")


@dataclass(frozen=True)
class KnownBug:
    signatures: frozenset[Signature]
    trigger: frozenset[str]
    """The traits that all of the bug's shrunk cases share."""

    def covers(self, violation: Violation, case_traits: frozenset[str]) -> bool:
        """Both must match, since a new bug can show just like a known one."""
        return violation.signature in self.signatures and self.trigger <= case_traits | violation.traits

    @cached_property
    def trigger_in_case(self) -> frozenset[str]:
        """The part of the trigger that shows before the case is run."""
        return frozenset(trait for trait in self.trigger if not trait.startswith("at:"))

    @cached_property
    def manner(self) -> frozenset[str]:
        """How the engine must be driven. Cases that differ in this take different paths through it."""
        return frozenset(trait for trait in self.trigger if trait in _MANNERS or trait.startswith(("option:", "send:")))

    @cached_property
    def leaves_the_run_alone(self) -> bool:
        return all(signature.invariant in ("complete-detail-tree", "no-double-count") for signature in self.signatures)

    def resembles(self, other: "KnownBug", signature: Signature) -> bool:
        """Whether another shrunk case is this bug again, say with `""` where the first had `0`."""
        if self.manner != other.manner:
            return False
        ours, theirs = self.trigger - {"pause"}, other.trigger - {"pause"}
        return signature in self.signatures and 2 * len(ours & theirs) >= min(len(ours), len(theirs))

    def widened(self, other: "KnownBug") -> "KnownBug":
        return KnownBug(self.signatures | other.signatures, self.trigger & other.trigger)


def first_covering(bugs: Iterable[KnownBug], violation: Violation, traits: frozenset[str]) -> int | None:
    return next((index for index, bug in enumerate(bugs) if bug.covers(violation, traits)), None)
