"""Variables that paused iterations have written but not committed."""

from collections.abc import Container

from ..program import Json
from .snapshot import Body, Level, Pause, unwrap

# The changes of concurrent items compete, and those of a child app are to other variables.
_SEQUENTIAL = ("loopRunInteractive", "loopInteractive")


def uncommitted(level: Level) -> Json:
    values: Json = {}
    for pause in level["paused"]:
        if "bodies" in pause and pause["type"] in _SEQUENTIAL:
            body = pause["bodies"][0]
            values |= unwrap(body["changes"]["variables"]) | uncommitted(body["level"])
    return values


def without_changes(level: Level, keys: Container[str]) -> Level:
    """Forget the uncommitted writes to variables that a request overrides."""
    return {**level, "paused": [_pause_without(pause, keys) for pause in level["paused"]]}


def _pause_without(pause: Pause, keys: Container[str]) -> Pause:
    if "bodies" not in pause or pause["type"] == "childrenInteractive":
        return pause
    return {**pause, "bodies": [_body_without(body, keys) for body in pause["bodies"]]}


def _body_without(body: Body, keys: Container[str]) -> Body:
    kept = {key: value for key, value in body["changes"]["variables"].items() if key not in keys}
    return {**body, "level": without_changes(body["level"], keys), "changes": {**body["changes"], "variables": kept}}
