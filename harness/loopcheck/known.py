"""A known bug: how it shows, and what sets it off."""

from collections.abc import Iterable
from dataclasses import dataclass

from loopcheck.invariants import Signature


@dataclass(frozen=True)
class KnownBug:
    signatures: frozenset[Signature]
    trigger: frozenset[str]
    """The traits that all of the bug's shrunk cases share."""

    def covers(self, signature: Signature, traits: frozenset[str]) -> bool:
        """Both must match, since a new bug can show just like a known one."""
        return signature in self.signatures and self.trigger <= traits

    def resembles(self, other: "KnownBug", signature: Signature) -> bool:
        """Whether another shrunk case is this bug again, say with `""` where the first had `0`."""
        ours, theirs = self.trigger - {"pause"}, other.trigger - {"pause"}
        return signature in self.signatures and 2 * len(ours & theirs) >= min(len(ours), len(theirs))

    def widened(self, other: "KnownBug") -> "KnownBug":
        return KnownBug(self.signatures | other.signatures, self.trigger & other.trigger)


def first_covering(bugs: Iterable[KnownBug], signature: Signature, traits: frozenset[str]) -> int | None:
    return next((index for index, bug in enumerate(bugs) if bug.covers(signature, traits)), None)
