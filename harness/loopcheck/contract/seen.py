"""Turns whatever an engine hands to a task into plain data, which is safe to keep, compare, print and send."""

from dataclasses import dataclass
from reprlib import Repr
from typing import Final

from loopcheck_strategies.casefile import MAX_BYTES
from loopcheck_strategies.values import MISSING, Seen

_MAX_DEPTH: Final = 200
_MAX_BITS: Final = 14_000  # Python refuses to read or write a longer integer
_JSON_TYPE_BY_REPR: Final[dict[object, type]] = {kind.__repr__: kind for kind in (str, int, float, list, dict)}
_SHORT: Final = Repr()
_SHORT.maxother = _SHORT.maxstring = 200


@dataclass(frozen=True, repr=False)
class Foreign:
    """Stands for a value that JSON cannot carry. It equals no JSON value."""

    description: str

    def __repr__(self) -> str:
        return self.description


class _TooLarge(Exception):
    pass


def as_plain_data(value: object) -> Seen:
    """A copy with a `Foreign` in place of each part that is not JSON. What no case could hold is foreign as a whole."""
    kind = type(value)
    if value is None or value is MISSING or kind is bool or (kind is str and len(value) < 1000):  # type: ignore[arg-type]
        return value
    try:
        return _Copier().copy(value, 0)
    except _TooLarge:
        return Foreign(f"a value of type {kind.__name__} that is too large or too deep to show")


class _Copier:
    room = MAX_BYTES

    def copy(self, value: object, depth: int) -> Seen:
        self.room -= len(value) if isinstance(value, str) else 1
        if self.room < 0 or depth > _MAX_DEPTH or (isinstance(value, int) and value.bit_length() > _MAX_BITS):
            raise _TooLarge
        if value is None or value is MISSING or type(value) in (str, int, float, bool, Foreign):
            return value
        # A subclass that does not even print differently, as a driver's own list or dict, counts as the plain type.
        base = _JSON_TYPE_BY_REPR.get(type(value).__repr__)
        if base and isinstance(value, list):
            return [self.copy(item, depth + 1) for item in value]
        if base and isinstance(value, dict):
            if all(type(key) is str for key in value):
                return {self.copy(key, depth): self.copy(member, depth + 1) for key, member in value.items()}
        elif base:
            return base(value)
        try:
            return Foreign(_SHORT.repr(value))
        except Exception:
            return Foreign(f"a value of type {type(value).__name__} that cannot be shown")
