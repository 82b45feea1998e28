"""Texts that something on the way may trim, fold, escape, cut short or take for something else."""

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Final

from loopcheck_strategies.choices import Choices
from loopcheck_strategies.spaces import numbers, words

_CONTROLS: Final = (*map(chr, range(1, 32)), "\x7f", "\x85", "\x9b", "\x1b[0m", "\x1e", "\x1f")
_BLANKS: Final = (" ", " ", "  ", "\t", "\n", "\n", "\r\n", "\r\n", "\r", "\n\n", "\xa0", "\u2028", "\u2029", "\u3000")
_INVISIBLE: Final = "\ufeff\ufeff\u200b\u200d\u200e\u202e\xad\ufffd\uffff\ue000"
# Some change when composed, some when decomposed, and some only under compatibility.
_UNSTABLE: Final = ("e\u0301", "A\u030a", "q\u0307\u0323", "\u1112\u1161", *"\xe9\u212b\ufb01\uff21\xb2\u2026\ud55c")
_ASTRAL: Final = ("\U0001f642", "\U00020bb7", "\U0001d400", "\U0001f469\u200d\U0001f4bb", "\U0010fffd")
_FOREIGN: Final = (*"\xdf\u0130\u0131\u03c2\xff\u20ac\u2019\u4e16\u05d0\u0416", "\xc3\xa9")
_SEPARATORS: Final = (*",,;||::/.#=&@-_+*?~!^", "::", "__", "--", "->", ", ", ": ", " #", "..")
_ESCAPES: Final = (
    *"\"\"''\\\\`%<>()[]{}$",
    *("''", '""', "\\\\", "\\n", '\\"', "\\u0041", "\\1", "$&", "$1", "$$", "%20", "%2F", "%%", "%25"),
    *("&amp;", "&lt;", "&#39;", "<b>", "</script>", "]]>", "<!--", "/*", "//", ".*"),
)
_NUMERALS: Final = (
    *("{}", "{}", "-{}", "+{}", "0{}", "00{}", "{}.0", "{}.50", ".{}", "{}.", "{}e3", "{}E-2", "0x{}", "0o{}"),
    *("{}_000", "{},000", " {}", "{}n", "{}%", "{}:30", "1.{}.0", "-0", "\u0661\u0662", "\uff11", "\xb2"),
)
_TIMES: Final = (
    *("{d}", "{d}", "{d}T{t}Z", "{d}T{t}Z", "{d}T{t}.000Z", "{d}T{t}.120Z", "{d}T{t}", "{d} {t}", "{t}"),
    *("{d}T{t}+00:00", "{d}T{t}+05:30", "{d}T{t}.123456", "/Date(1700000000000)/", "12/31/1999", "P1DT2H"),
)
_PATHS: Final = (
    *("/@", "@/@", "@/", "../@", "./@", "~/@", "@//@", "C:\\@\\new", "@.@", "@.0", "@[0]", "$.@", "#/@/0", "@.json"),
    *("https://example.invalid/@?q=a+b&r=%20#@", "HTTP://Example.invalid:80/@/../", "data:text/plain;base64,QQ=="),
)
_TEMPLATES: Final = (
    *("{{@}}", "{{@}}", "{{ @ }}", "${@}", "${@}", "{@}", "$@", "{{#@.@#}}", "{{$@.@$}}", "{% @ %}", "<%= @ %>"),
    *("%(@)s", "%s", "%d", "{}", "{0}", "{{", "}}", "#{@}", "$(@)", "={{ $@ }}", "=1+1", "[[@]]"),
)
_MARKERS: Final = (
    *("__@__", "__@__", "__@__", "__@", "_@", "$@", "$@", "$$@", "<@>", "<<@>>", "[@]", "@:", "@:1", "@:@", "$@:@"),
    *("__@__:@", "!@", "!!@", "#@", "*@", "&@", "~@", ":@", "- @", "@: @"),
)
_LENGTHS: Final = (33, 65, 129, 256, 256, 513, 1025, 1025, 2049, 4097, 4097, 8193, 16_385, 32_769, 65_537, 65_537)


def word(choices: Choices) -> str:
    return choices.pick(words.PLAIN)


def _placed(choices: Choices, parts: Sequence[str]) -> str:
    """One of the parts: alone, at either end of a word, inside it, or in several places."""
    layout = choices.pick(("{0}{1}{2}", "{0}{1}{2}", "{1}{0}", "{0}{1}", "{1}", "{1}{0}{1}", "{0}{1}{2}{1}{1}{0}"))
    return layout.format(word(choices), choices.pick(parts), word(choices))


def _any_case(choices: Choices, text: str) -> str:
    return choices.pick((text, text, text, text.upper(), text.capitalize()))


def nul(choices: Choices) -> str:
    return _placed(choices, "\0")


def control(choices: Choices) -> str:
    return _placed(choices, _CONTROLS)


def blank(choices: Choices) -> str:
    return _placed(choices, _BLANKS)


def unicode(choices: Choices) -> str:
    if choices.chance(0.08):
        return "\ufeff" + word(choices)
    return _placed(choices, choices.pick((_UNSTABLE, _UNSTABLE, _ASTRAL, _INVISIBLE, _FOREIGN)))


def cased(choices: Choices) -> str:
    first, second = word(choices), word(choices)
    return choices.pick((first.upper(), first.title(), first + second.title(), f"{first}_{second}".upper()))


def punctuated(choices: Choices) -> str:
    if choices.chance(0.25):
        return " ".join([word(choices), *_SEPARATORS, *_ESCAPES])
    return _placed(choices, choices.pick((_SEPARATORS, _ESCAPES)))


def numeral(choices: Choices) -> str:
    return choices.pick(_NUMERALS).format(numbers.digits(choices, choices.pick((1, 1, 2, 3, 5, 10, 19))))


def keyword(choices: Choices) -> str:
    return choices.pick(words.LITERALS) if choices.chance(0.6) else _any_case(choices, choices.pick(words.SIGNALS))


def date(choices: Choices) -> str:
    day = f"{choices.pick((2024, 2024, 1969, 2040))}-{1 + choices.below(12):02}-{1 + choices.below(28):02}"
    return choices.pick(_TIMES).format(d=day, t=f"{choices.below(24):02}:{choices.below(60):02}:{choices.below(60):02}")


def identifier(choices: Choices) -> str:
    raw = b"".join((0xA5A5A5A5 ^ choices.below(2**32)).to_bytes(4) for _ in range(4)) * 2
    text = raw.hex()
    uuid = f"{text[:8]}-{text[8:12]}-4{text[13:16]}-a{text[17:20]}-{text[20:32]}"
    encoded = base64.b64encode(raw[:16]).decode()
    return choices.pick((text[:32], text[:32], uuid, uuid, uuid.upper(), text[:24], text[:40], text, encoded))


def encoded(choices: Choices) -> str:
    """JSON inside a text, whole or broken off."""
    inner = word(choices)
    value = choices.pick(({inner: 1}, [1, 2], inner, {}, [], [inner], "", {choices.pick(words.FIELDS): inner}))
    text = json.dumps(value, separators=choices.pick(((",", ":"), (", ", ": "))))
    return choices.pick((text, text, text, text, text[:-1], repr(value), json.dumps(text)))


def path(choices: Choices) -> str:
    return choices.pick(_PATHS).replace("@", word(choices))


def template(choices: Choices, name: str = "") -> str:
    text = choices.pick(_TEMPLATES).replace("@", name or choices.pick(("x", "item", "index", "input", "value")))
    return f"{word(choices)} {text}" if choices.chance(0.3) else text


def marker(choices: Choices) -> str:
    if choices.chance(0.1):
        return "@" + word(choices)
    if choices.chance(0.4):
        return f"__{choices.pick(words.SENTINELS)}__"
    return _any_case(choices, choices.pick(_MARKERS).replace("@", choices.pick(words.TAGS)))


def long(choices: Choices) -> str:
    """Just past a usual size of a column or a buffer, with an end that is missed if it is cut off."""
    length = choices.pick(_LENGTHS) + choices.below(8)
    unit = choices.pick(("abcdefghij", "abcdefghij", "some words ", "a line\n", "\u4e16\u754c\xe9", "a\U0001f642"))
    return (unit * (length // len(unit) + 1))[: length - 2] + f"z{choices.below(10)}"


SHORT: Final[Mapping[str, tuple[Callable[[Choices], str], int]]] = {
    "nul": (nul, 1),
    "control": (control, 2),
    "blank": (blank, 3),
    "unicode": (unicode, 4),
    "cased": (cased, 1),
    "punctuated": (punctuated, 3),
    "numeral": (numeral, 3),
    "keyword": (keyword, 7),
    "date": (date, 2),
    "id": (identifier, 2),
    "json": (encoded, 2),
    "path": (path, 1),
    "template": (template, 2),
    "marker": (marker, 4),
}
"""Each generator with its weight."""
_WEIGHTED: Final = [draw for draw, weight in SHORT.values() for _ in range(weight)]


def short(choices: Choices) -> str:
    return choices.pick(_WEIGHTED)(choices)
