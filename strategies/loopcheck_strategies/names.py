"""Names that keep the rule for names, but that a careless lookup, sort or key confuses with each other."""

import re
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import Final, TypeAlias

from loopcheck_strategies.choices import Choices

Naming: TypeAlias = Callable[[str, int], str]
"""Gives a name for a word such as `task` and a count from 1. Different counts give different names."""

_ENGINE_WORDS: Final = ("start", "end", "loop", "item", "index", "input", "output", "run", "id", "state", "root")
_USUAL: Final = re.compile(
    r"(task|ask|reply|set|interview|if|each|repeat|stop|parallel|call|fail|attempt|agent|var|sub|witness)[1-9]\d{0,2}"
)
_SHARED_START: Final = 16


def usual(word: str, count: int) -> str:
    return f"{word}{count}"


def _nested(count: int) -> str:
    """2, 21, 211 and so on, and then 3, 31, 311: each starts with those before it."""
    return "".join(str(int(digit) + 2) for digit in f"{count // 6:o}") + "1" * (count % 6)


def _letters(count: int) -> str:
    """a, aa, aaa and so on, and then ba, baa: each ends with those before it."""
    return "".join(chr(ord("b") + int(digit)) for digit in str(count // 12 or "")) + "a" * (1 + count % 12)


_NAMINGS: Final[tuple[Naming, ...]] = (
    lambda word, count: f"step{_nested(count)}",
    lambda word, count: f"step{_nested(4997 - count)}",
    lambda word, count: f"{word}{'1' * count if count < 8 else count * 10}",
    lambda word, count: f"{_letters(count)}1",
    lambda word, count: f"{'_'.join(_letters(4991 - count))}_1",
    lambda word, count: f"step{'0' * (count % 6)}{count // 6}",
    lambda word, count: f"{'a_rather_long_name_for_one_step'}{10**8 + count}",
    lambda word, count: f"{_ENGINE_WORDS[count % 11]}{'_' * (count % 3)}{count // 11}",
)


def confusable(choices: Choices) -> Naming:
    return choices.pick(_NAMINGS)


def are_alike(names: Iterable[str]) -> bool:
    """Whether one name holds another, starts like it at length, or differs from it only in zeros and underscores."""
    unusual = [name for name in names if not _USUAL.fullmatch(name)]
    return any(
        one in other or other in one or _squashed(one) == _squashed(other) for one, other in combinations(unusual, 2)
    )


def _squashed(name: str) -> str:
    return re.sub(r"_|(?<!\d)0+(?=\d)", "", name[:_SHARED_START])
