"""Searches for the least count, the fewest members and the simplest value that something still accepts.

`accepts` is asked only about what is smaller than the last thing that it accepted.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final, TypeVar

from loopcheck_strategies.kinds import PLAIN_TEXT, kinds_in
from loopcheck_strategies.reductions import PLAIN
from loopcheck_strategies.values import Json

_Member = TypeVar("_Member")
_MOST_CHUNKS: Final = 8
_MOST_SIMPLIFIED: Final = 8
"""A container that needs more members than this needs their number, and not what they are."""


def least(high: int, accepts: Callable[[int], bool], low: int = 1) -> int:
    """By binary search, after a look at `low`, which is most often the answer. `high` is known to be accepted."""
    if low < high and accepts(low):
        return low
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if accepts(middle) else (middle, high)
    return high


def fewest(members: Sequence[_Member], accepts: Callable[[list[_Member]], bool]) -> list[_Member]:
    """Cut off the end, then the start, then pieces in between."""
    kept = list(members)
    kept = kept[: least(len(kept), lambda count: accepts(kept[:count]))]
    if len(kept) > 1 and accepts(kept[1:]):
        kept = kept[-least(len(kept) - 1, lambda count: accepts(kept[-count:])) :]
    while len(kept) > 2:
        size = -(-(len(kept) - 2) // _MOST_CHUNKS)
        cuts = (kept[:at] + kept[min(at + size, len(kept) - 1) :] for at in range(1, len(kept) - 1, size))
        if not (shorter := next(filter(accepts, cuts), None)):
            break
        kept = shorter
    return kept


def simplest(value: Json, accepts: Callable[[Json], bool]) -> Json:
    if not value or value is True or (isinstance(value, str) and _is_plain(value)):
        return value
    if accepts(PLAIN):
        return PLAIN
    if isinstance(value, str):
        return _simplest_text(value, accepts)
    if isinstance(value, list | dict):
        return _simplest_container(value, accepts)
    if repr(value) == "1" or accepts(1):
        return 1
    if value < 0 and accepts(-value):
        value = -value
    if isinstance(value, int):
        sign = 1 if value > 0 else -1
        return sign * _least_magnitude(abs(value), lambda magnitude: accepts(sign * magnitude))
    if value.is_integer() and (value == 1 or accepts(1.0)):
        return 1.0
    rounded = dict.fromkeys([0.5, *(float(f"{value:.{digits}g}") for digits in range(1, 17))])
    return next(filter(accepts, [one for one in rounded if len(repr(one)) < len(repr(value))]), value)


def _is_plain(text: str) -> bool:
    return bool(PLAIN_TEXT.fullmatch(text)) and not kinds_in(text)


def _least_magnitude(magnitude: int, accepts: Callable[[int], bool]) -> int:
    """Just past a power of two first: those numbers are odd, so a float loses them as soon as it loses any."""
    top = (magnitude - 2).bit_length()
    bits = least(top, lambda bits: accepts(2**bits + 1))
    magnitude = 2**bits + 1 if bits < top else magnitude
    if magnitude > 1 and accepts(magnitude - 1):
        return least(magnitude - 1, accepts) if magnitude > 2 and accepts(magnitude - 2) else magnitude - 1
    return magnitude


def _simplest_text(text: str, accepts: Callable[[str], bool]) -> str:
    if len(text) > 32 and text.strip(PLAIN) and accepts(PLAIN * len(text)):
        text = PLAIN * len(text)
    return "".join(fewest(text, lambda characters: accepts("".join(characters))))


def _simplest_container(value: list[Json] | dict[str, Json], accepts: Callable[[Json], bool]) -> Json:
    def built(pairs: list[tuple[str, Json]]) -> Json:
        return dict(pairs) if isinstance(value, dict) else [member for _, member in pairs]

    pairs = list(value.items()) if isinstance(value, dict) else [("", member) for member in value]
    pairs = fewest(pairs, lambda fewer: accepts(built(fewer)))
    if len(pairs) == 1 and (inner := _innermost(built(pairs), accepts)):
        return simplest(inner[0], accepts)
    if len(pairs) > _MOST_SIMPLIFIED:
        return built(pairs)
    for at, (key, member) in enumerate(pairs):

        def accepts_pair(key: str, member: Json, at: int = at) -> bool:
            return accepts(built([*pairs[:at], (key, member), *pairs[at + 1 :]]))

        if isinstance(value, dict) and (key != "k") and "k" not in dict(pairs) and accepts_pair("k", member):
            key = "k"
        if len(_layers(member)) <= _MOST_SIMPLIFIED:
            member = _simplest_member(member, partial(accepts_pair, key))
        pairs[at] = (key, member)
    return built(pairs)


def _simplest_member(member: Json, accepts: Callable[[Json], bool]) -> Json:
    return PLAIN if member != PLAIN and accepts(PLAIN) else simplest(member, accepts)


def _layers(value: Json) -> list[Json]:
    """The value, its only member, that one's only member and so on."""
    layers = [value]
    while isinstance(last := layers[-1], list | dict) and len(last) == 1:
        layers += last.values() if isinstance(last, dict) else last
    return layers


def _innermost(value: Json, accepts: Callable[[Json], bool]) -> list[Json]:
    """The deepest layer that does in place of the value, or nothing."""
    layers = _layers(value)
    count = least(len(layers), lambda count: accepts(layers[-count]))
    return [layers[-count]] if count < len(layers) else []
