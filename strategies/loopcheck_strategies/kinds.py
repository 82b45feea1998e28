"""What is odd about a value, at any depth. Triggers, coverage and an adapter's `never_values` all use these names."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Final, Literal, TypeAlias, get_args

from loopcheck_strategies.spaces import words
from loopcheck_strategies.values import Json

ValueKind: TypeAlias = Literal[
    "negative",
    "over-32-bits",
    "over-53-bits",
    "over-64-bits",
    "many-digits",
    "exponent",
    "nul",
    "control",
    "whitespace",
    "astral",
    "combining",
    "invisible",
    "upper-case",
    "punctuation",
    "like-number",
    "like-keyword",
    "like-date",
    "like-id",
    "like-json",
    "like-path",
    "like-template",
    "like-marker",
    "empty-key",
    "numeric-key",
    "dotted-key",
    "dollar-key",
    "reserved-key",
    "id-key",
    "envelope-key",
    "twin-keys",
]
VALUE_KINDS: Final[tuple[ValueKind, ...]] = get_args(ValueKind)
NEED_TWO_NUMBER_TYPES: Final[frozenset[ValueKind]] = frozenset({"over-53-bits", "over-64-bits"})
"""An engine with one type of number keeps them as floats, which cannot hold these."""

PLAIN_TEXT: Final = re.compile(r"(?!(true|false|null)$)[a-z_]{1,31}\d{0,9}(#\d+b?)?")
_KEYWORDS: Final = {word.lower() for word in (*words.LITERALS, *words.SIGNALS) if len(word) > 1} - {"done"}
_ID: Final = r"^([0-9a-fA-F]{24,64}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[\w+/]{22}==)$"
_IN_TEXTS: Final[Mapping[ValueKind, re.Pattern[str]]] = {
    "nul": re.compile("\0"),
    "control": re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"),
    "whitespace": re.compile(r"\s"),
    "astral": re.compile("[\U00010000-\U0010ffff]"),
    "invisible": re.compile("[\xad\u200b-\u200f\u202a-\u202e\ue000-\uf8ff\ufeff\ufffd-\uffff]"),
    "upper-case": re.compile("[A-Z]"),
    "punctuation": re.compile(r"[!-/:-@\[-^`{-~]"),
    "like-number": re.compile(r"^ ?[-+]?(0[xo])?\.?\d[\d_,.]*([eE][-+]?\d+)?$"),
    "like-date": re.compile(r"^(\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|\d\d/\d\d/\d{4}|/Date\()"),
    "like-id": re.compile(_ID),
    "like-json": re.compile(r'^(\[.*\]|\{(".*)?\}|".*")$'),
    "like-path": re.compile(r"^[\w.~#]{0,20}/|^\w{1,8}:[/\\]"),
    "like-template": re.compile(r"\{\{|[$#]\{|\{\w{0,40}\}|\{%|<%|%[sd(]|\$\("),
    "like-marker": re.compile(r"^([$@!#*&~:<]|__)"),
}
_IN_KEYS: Final[Mapping[ValueKind, re.Pattern[str]]] = {
    "empty-key": re.compile(r"^\Z"),
    "numeric-key": _IN_TEXTS["like-number"],
    "dotted-key": re.compile(r"\."),
    "dollar-key": re.compile(r"^\$"),
    "reserved-key": re.compile(rf"^(_|({'|'.join(key for key in words.RESERVED_KEYS if key.isalpha())})$)"),
    "id-key": _IN_TEXTS["like-id"],
    "envelope-key": re.compile(rf"^({'|'.join(words.FIELDS)})$"),
}
_INTEGER_BOUNDS: Final[Mapping[ValueKind, range]] = {
    "over-32-bits": range(-(2**31), 2**31),
    "over-53-bits": range(1 - 2**53, 2**53),
    "over-64-bits": range(-(2**63), 2**63),
}
_FLOAT32_DIGITS: Final = 7


def parts(value: Json) -> Iterator[Json]:
    """The value and all its members, at any depth."""
    found = [value]
    for part in found:
        yield part
        if isinstance(part, list | dict):
            found += part.values() if isinstance(part, dict) else part


def kinds_in(value: Json) -> set[ValueKind]:
    kinds: set[ValueKind] = set()
    for part in parts(value):
        if isinstance(part, str):
            kinds.update(_of_text(part))
        elif isinstance(part, dict):
            kinds.update(*map(_of_key, part))
            if len({unicodedata.normalize("NFKC", key).casefold().strip() for key in part}) < len(part):
                kinds.add("twin-keys")
        elif isinstance(part, int | float):
            kinds.update(_of_number(part))
    return kinds


def _of_number(number: float) -> Iterator[ValueKind]:
    if number < 0:
        yield "negative"
    if isinstance(number, int):
        yield from (kind for kind, fitting in _INTEGER_BOUNDS.items() if number not in fitting)
        return
    if float(f"{number:.{_FLOAT32_DIGITS}g}") != number:
        yield "many-digits"
    if "e" in repr(number):
        yield "exponent"


@lru_cache(maxsize=2048)
def _of_text(text: str) -> tuple[ValueKind, ...]:
    kinds: list[ValueKind] = ["like-keyword"] if text.lower() in _KEYWORDS else []
    if PLAIN_TEXT.fullmatch(text) and not text.startswith("_"):
        return tuple(kinds)
    if not all(unicodedata.is_normalized(form, text) for form in ("NFKC", "NFD")):
        kinds.append("combining")
    return (*kinds, *(kind for kind, pattern in _IN_TEXTS.items() if pattern.search(text)))


@lru_cache(maxsize=2048)
def _of_key(key: str) -> tuple[ValueKind, ...]:
    """A key has the characters of a text, but what it looks like has a name of its own."""
    characters = (kind for kind in _of_text(key) if not kind.startswith("like-"))
    return (*characters, *(kind for kind, pattern in _IN_KEYS.items() if pattern.search(key)))
