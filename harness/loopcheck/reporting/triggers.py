"""A trigger in words."""

from typing import Final, assert_never

from loopcheck_strategies.traits import Trait, Traits

_STEP_WORDS: Final = {
    "concurrent": "a concurrent loop",
    "parallel": "a parallel branch",
    "nested-loops": "nested loops",
    "collect": "a collecting loop",
    "last-result": "a loop with a result",
    "dynamic-items": "a loop over a reference",
    "caught-fail": "a caught failure",
    "fail": "a failure",
    "add": "an addition",
    "edited-call": "an approval that may edit",
    "calls-together": "several tool calls in one turn",
    "reordered-calls": "tools that run in another order on resume",
}
_VALUE_WORDS: Final = {"zero": "0", "null": "null", "false": "false", "true": "true", "non-ascii": "non-ASCII text"}
_STRAY_WORDS: Final = {"repeat": "a repeated answer", "late": "a late answer", "ambiguous": "an ambiguous answer"}
_IMPLIED: Final = {
    Trait("ask-in", "loop"): ("nested-loops", "repeat", "concurrent", "collect", "last-result", "dynamic-items"),
    Trait("ask-in", "fork"): ("parallel", "concurrent"),
    Trait("has", "loop"): ("repeat", "concurrent", "collect", "last-result", "dynamic-items"),
    Trait("has", "approval"): ("edited-call",),
    Trait("has", "set"): ("add",),
    Trait("value", "number"): ("zero", "fraction"),
    Trait("answer", "number"): ("zero", "fraction"),
    Trait("answer", "falsy"): ("null", "false", "zero", "empty-text", "empty-list", "empty-object"),
}
_ORDER: Final = ("ask-in", "cold", "stray", "send", "answer", "value", "option")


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
    ordered = sorted(
        trigger, key=lambda trait: (_ORDER.index(trait.kind) if trait.kind in _ORDER else len(_ORDER), trait)
    )
    *others, last = [*dict.fromkeys(map(_phrase, ordered))] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _phrase(trait: Trait) -> str:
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
        case "option" | "noted":
            return detail
        case _:
            assert_never(trait.kind)


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
