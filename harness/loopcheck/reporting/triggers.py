"""A trigger in words."""

from typing import Final, assert_never

from loopcheck_strategies.kinds import VALUE_KINDS
from loopcheck_strategies.traits import Trait, Traits

_STEP_WORDS: Final = {
    "concurrent": "a concurrent loop",
    "parallel": "a parallel branch",
    "nested-loops": "nested loops",
    "collect": "a collecting loop",
    "last-result": "a loop with a result",
    "skipped-result": "a loop whose result can be skipped",
    "dynamic-items": "a loop over a reference",
    "caught-fail": "a caught failure",
    "fail": "a failure",
    "add": "an addition",
    "edited-call": "an approval that may edit",
    "calls-together": "several tool calls in one turn",
    "reordered-calls": "tools that run in another order on resume",
}
_VALUE_WORDS: Final = {
    "zero": "0",
    "null": "null",
    "false": "false",
    "true": "true",
    "non-ascii": "non-ASCII text",
    "negative": "a negative number",
    "over-32-bits": "an integer of over 32 bits",
    "over-53-bits": "an integer of over 53 bits",
    "over-64-bits": "an integer of over 64 bits",
    "many-digits": "a fraction with many digits",
    "exponent": "a number with an exponent",
    "nul": "text with a NUL",
    "control": "text with a control character",
    "whitespace": "text with whitespace",
    "astral": "text with a character past U+FFFF",
    "combining": "text that Unicode normalisation changes",
    "invisible": "text with an invisible character",
    "upper-case": "text with a capital",
    "punctuation": "text with punctuation",
    "like-number": "text like a number",
    "like-keyword": "text like a keyword",
    "like-date": "text like a date",
    "like-id": "text like an id",
    "like-json": "text like JSON",
    "like-path": "text like a path",
    "like-template": "text like a template",
    "like-marker": "text like a marker",
    "empty-key": "an object with an empty key",
    "numeric-key": "an object with a numeric key",
    "dotted-key": "an object with a dot in a key",
    "dollar-key": "an object with a key that starts with $",
    "reserved-key": "an object with a reserved key",
    "id-key": "an object with a key like an id",
    "envelope-key": "an object like an engine's envelope",
    "twin-keys": "an object with nearly equal keys",
}
_SIZE_WORDS: Final = {
    "rows": "more than {} executed steps",
    "lanes": "more than {} concurrent iterations",
    "depth": "containers more than {} deep",
    "text-length": "a text of more than {} characters",
    "members": "a value with more than {} members",
    "value-depth": "a value more than {} deep",
}
_OTHER_WORDS: Final = {
    "names": "names that are alike",
    "items": "equal items",
    "answers": "equal answers in a row",
    "answer-and-value": "an answer equal to another value",
    "odd-lane": "an odd text as a concurrent item",
    "odd-option": "an odd text as an option",
}
_KEY_KINDS: Final = tuple(kind for kind in VALUE_KINDS if "key" in kind.replace("keyword", ""))
_LIKE_KINDS: Final = tuple(kind for kind in VALUE_KINDS if kind.startswith("like-"))
_FINER_VALUES: Final = {
    "number": ("zero", "fraction", "negative", "over-32-bits"),
    "over-32-bits": ("over-53-bits",),
    "over-53-bits": ("over-64-bits",),
    "fraction": ("many-digits", "exponent"),
    "non-ascii": ("astral", "combining", "invisible"),
    "odd-text": ("nul", "control", "whitespace", "upper-case", "punctuation", *_LIKE_KINDS),
    "punctuation": (*_LIKE_KINDS, "dotted-key", "dollar-key"),
    "object": _KEY_KINDS,
}
_STRAY_WORDS: Final = {"repeat": "a repeated answer", "late": "a late answer", "ambiguous": "an ambiguous answer"}
_ACTION_WORDS: Final = {
    Trait("crash", "write"): "a crash at a storage write",
    Trait("crash", "task"): "a crash at a task",
    Trait("overlap", "same"): "one answer sent twice at once",
    Trait("overlap", "sibling"): "overlapping answers to two asks",
    Trait("old-save", "fork"): "a fork at an old save",
    Trait("old-save", "refusal"): "an answer to an old save",
    Trait("amend"): "a variable set while paused",
    Trait("continue", "task"): "a run continued after a task failed",
    Trait("continue", "condition"): "a run continued after a condition failed",
}
_IMPLIED: Final = {
    Trait("ask-in", "loop"): ("nested-loops", "repeat", "concurrent", "collect", "last-result", "dynamic-items"),
    Trait("ask-in", "fork"): ("parallel", "concurrent"),
    Trait("has", "loop"): ("repeat", "concurrent", "collect", "last-result", "dynamic-items"),
    Trait("has", "approval"): ("edited-call",),
    Trait("has", "set"): ("add",),
    **{Trait("value", kind): finer for kind, finer in _FINER_VALUES.items()},
    **{Trait("answer", kind): finer for kind, finer in _FINER_VALUES.items()},
    Trait("answer", "falsy"): ("null", "false", "zero", "empty-text", "empty-list", "empty-object"),
}
_ORDER: Final = (
    "ask-in",
    "crash",
    "overlap",
    "old-save",
    "amend",
    "continue",
    "cold",
    "stray",
    "send",
    "answer",
    "value",
    "option",
)


def summary(trigger: Traits) -> str:
    """What a reader needs to tell this trigger from others: the steps that only show the damage are left out."""

    def goes_without_saying(trait: Trait) -> bool:
        return (
            trait.kind in ("pause", "reads", "reads-falsy", "noted")
            or trait == Trait("has", "task")
            or (trait.kind == "has" and Trait("ask-in", trait.detail) in trigger)
            or (trait.kind == "second-pause" and Trait("second-pause-in-container") in trigger)
            or any(Trait(trait.kind, finer) in trigger for finer in _IMPLIED.get(trait, ()))
        )

    return in_words(frozenset(trait for trait in trigger if not goes_without_saying(trait)))


def in_words(trigger: Traits) -> str:
    highest = {name: Trait("size", f"{name}>{bound}") for name, bound in sorted(_thresholds(trigger))}
    told = {trait for trait in trigger if trait.kind != "size"}.union(highest.values())
    ordered = sorted(told, key=lambda trait: (_ORDER.index(trait.kind) if trait.kind in _ORDER else len(_ORDER), trait))
    *others, last = [*dict.fromkeys(map(_phrase, ordered))] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _thresholds(trigger: Traits) -> list[tuple[str, int]]:
    parts = (trait.detail.split(">") for trait in trigger if trait.kind == "size")
    return [(name, int(bound)) for name, bound in parts]


def _phrase(trait: Trait) -> str:  # noqa: C901 (one arm for each kind)
    detail = trait.detail
    match trait.kind:
        case "ask-in":
            return f"an ask in {_STEP_WORDS.get(detail) or _with_article(detail)}"
        case "has":
            return _STEP_WORDS.get(detail) or _with_article(detail)
        case "reads":
            return f"a read of {_with_article(detail or 'value')}"
        case "reads-falsy":
            return "a read of a falsy value"
        case "value" | "answer":
            if detail == "falsy":
                return f"a falsy {trait.kind}"
            return (
                f"{_VALUE_WORDS.get(detail) or _with_article(detail.replace('-', ' '))} as {_with_article(trait.kind)}"
            )
        case "size":
            name, bound = detail.split(">")
            return _SIZE_WORDS.get(name, f"more than {{}} {name}").format(f"{int(bound):,}")
        case "likeness" | "label":
            return _OTHER_WORDS[detail]
        case "pause" | "second-pause" | "second-iteration" | "second-run":
            return _with_article(trait.kind.replace("-", " "))
        case "second-pause-in-container":
            return "two pauses in one iteration or call"
        case "cold":
            return "a cold restore"
        case "send":
            return "answers in a batch" if detail == "batch" else "a bare answer"
        case "out-of-order":
            return "answers out of order"
        case "stray":
            return _STRAY_WORDS[detail]
        case "crash" | "overlap" | "old-save" | "amend" | "continue":
            return _ACTION_WORDS[trait]
        case "option" | "noted":
            return detail
        case _:
            assert_never(trait.kind)


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
