"""Lists and objects whose keys, width, depth or likeness to an engine's own structures may get them changed."""

from typing import Final

from loopcheck_strategies.choices import Choices
from loopcheck_strategies.spaces import numbers, texts, words
from loopcheck_strategies.spaces.twins import twin_text
from loopcheck_strategies.values import Json

_WIDTHS: Final = (11, 11, 17, 33, 33, 65, 101, 101, 129, 257, 1001, 1025)
_DEPTHS: Final = (3, 5, 6, 9, 9, 11, 17, 21, 33, 33, 65)


def _member(choices: Choices) -> Json:
    match choices.below(8):
        case 0 | 1 | 2:
            return texts.word(choices)
        case 3:
            return 1 + choices.below(9)
        case 4 | 5:
            return choices.pick((True, False, None, 0, "", [], {}))
        case _:
            return _scalar(choices)


def _scalar(choices: Choices) -> Json:
    return choices.pick((texts.short, texts.short, texts.short, numbers.integer, numbers.fraction))(choices)


def _key(choices: Choices) -> str:
    word = texts.word(choices)
    match choices.below(10):
        case 0:
            return choices.pick(("", "", " "))
        case 1:
            return choices.pick(("0", "1", "10", "-1", "01", "1.5", "1e3", "4294967296", "true", "null"))
        case 2:
            return word + choices.pick("....../:- ") + texts.word(choices)
        case 3:
            return choices.pick(("${}", "${}", "_{}", "__{}", "__{}__", "@{}", "{}_")).format(word)
        case 4 | 5:
            return choices.pick(words.RESERVED_KEYS)
        case 6:
            return choices.pick((texts.identifier, texts.cased, texts.marker))(choices)
        case 7:
            return choices.pick((texts.unicode, texts.blank, texts.nul, texts.long))(choices)[:300]
        case _:
            return texts.short(choices)


def keyed(choices: Choices) -> Json:
    """An object with odd keys. Some faults need all its keys to be of one kind, and others just one."""
    match choices.below(10):
        case 0 | 3:
            first = choices.pick((texts.word, texts.cased, texts.unicode))(choices)
            return {first: 1, twin_text(choices, first): 2, first.swapcase(): 3}
        case 1:
            start = choices.below(2)
            return {str(start + at): _member(choices) for at in range(1 + choices.below(3))}
        case 2:
            return {texts.identifier(choices): _member(choices)}
        case _:
            return {_key(choices): _member(choices) for _ in range(choices.pick((1, 1, 2, 4, 8)))}


def envelope(choices: Choices) -> Json:
    """An object like those in which engines wrap answers, errors, references and types that JSON lacks."""
    match choices.below(6):
        case 0:
            tag = choices.pick(("type", "type", "kind", "$type", "__type__", "__type", "_type", "t"))
            return {
                tag: choices.pick(words.TYPE_NAMES),
                choices.pick(("value", "value", "data", "v")): _member(choices),
            }
        case 1:
            return {choices.pick(("${}", "${}", "__{}__", "__{}")).format(choices.pick(words.TAGS)): _member(choices)}
        case 2:
            return {choices.pick(("value", "value", "error", "id", "type", "result", "data", "$ref")): _member(choices)}
        case _:
            return {choices.pick(words.FIELDS): _member(choices) for _ in range(choices.pick((1, 1, 2, 4, 12)))}


def listed(choices: Choices) -> Json:
    """A list that may be unwrapped, flattened, sorted, thinned out, or read as pairs, bytes or a reference."""
    first, second, member = texts.word(choices), texts.word(choices), _member(choices)
    shapes: tuple[Json, ...] = (
        [member],
        [member, member],
        [first, second, first],
        [first, second],
        [3, 10, 2, 1],
        [[first, 1], [second, 2]],
        [[member]],
        [[], [[]]],
        [first, None, second, None],
        [1, True, 1.5, "1"],
        [1, 2.5],
        [{"id": 1, first: 1}, {"id": 1, second: 2}],
        [choices.pick(words.TYPE_NAMES), first],
    )
    return choices.pick(shapes)


def wide(choices: Choices) -> Json:
    places = range(choices.pick(_WIDTHS) + choices.below(3))
    match choices.below(4):
        case 0:
            return list(reversed(places))
        case 1:
            return [f"m{at}" for at in places]
        case _:
            prefix = choices.pick(("k", "k", ""))
            return {f"{prefix}{at}": at + 1 for at in places}


def deep(choices: Choices) -> Json:
    value, layers = _member(choices), choices.pick(("o", "l", "ol"))
    for level in range(choices.pick(_DEPTHS)):
        value = {"k": value} if layers[level % len(layers)] == "o" else [value]
    return value


def assorted(choices: Choices) -> Json:
    """Many odd values in one, since a codec treats a member as it would the whole."""
    count = choices.pick((2, 6, 16, 24))
    if choices.chance(0.3):
        return [texts.short(choices) for _ in range(count)]
    return {f"k{at}": choices.pick((_scalar, _scalar, keyed, envelope, listed))(choices) for at in range(count)}
