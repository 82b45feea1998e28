"""What FastGPT's nodes can express, on any engine that runs them."""

from typing import Final

from loopcheck_strategies.capabilities import Feature, RecordedKind
from loopcheck_strategies.case import Options
from loopcheck_strategies.values import Json

FEATURES: Final[frozenset[Feature]] = frozenset(
    {
        *("reply", "set", "add", "select", "if", "repeat", "stop", "concurrent", "parallel"),
        *("fail", "caught-fail", "attempt"),
        *("index", "repeat-index", "collect", "last-result", "skipped-result", "dynamic-items", "empty-loop"),
        *("null", "mixed-items", "retyping"),
        *("bare", "second-run", "record"),
    }
)
RECORDED: Final[frozenset[RecordedKind]] = frozenset({"task", "ask", "reply", "set"})

_CAUGHT_ERRORS: Final[frozenset[Feature]] = frozenset({"caught-fail", "attempt"})
NEVER_INSIDE: Final[dict[Feature, frozenset[Feature]]] = {
    # An error fails the loop around it even if it was caught, and an attempt is a loop.
    "for_each": _CAUGHT_ERRORS,
    "repeat": _CAUGHT_ERRORS,
    "attempt": _CAUGHT_ERRORS,
    # The old loop has no break, and an error does not end it.
    "collect": frozenset({"stop", "fail"}),
    # An error in a child app does not fail the node that called it.
    "call": frozenset({"fail"}),
}

OPTIONS: Final[dict[str, tuple[Json, ...]]] = {"repeat": ("loop", "back-edge")}


def wants_back_edges(options: Options) -> bool:
    return bool(options.get("repeat") == "back-edge")
