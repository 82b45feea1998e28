"""The JSON values that flow through a workflow, compared and described type-exactly."""

import json
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Final, TypeAlias

if TYPE_CHECKING:
    Json: TypeAlias = Any
else:
    from pydantic import JsonValue as Json

MISSING: Final = ...
"""What a step saw when the engine had no value for it. It is `...`, so code that cannot import loopcheck can say it."""

Seen: TypeAlias = Json | EllipsisType

FALSY_CLASSES: Final = ("null", "false", "zero", "empty-text", "empty-list", "empty-object")
VALUE_CLASSES: Final = (*FALSY_CLASSES, "true", "number", "fraction", "text", "non-ascii", "list", "object")

_CONTAINERS: Final = (list, dict)
_CLASS_WHEN_FALSY_OR_NOT: Final[dict[type, tuple[str, str]]] = {
    type(None): ("null", "null"),
    bool: ("false", "true"),
    int: ("zero", "number"),
    float: ("zero", "fraction"),
    str: ("empty-text", "text"),
    list: ("empty-list", "list"),
    dict: ("empty-object", "object"),
    EllipsisType: ("missing", "missing"),
}


def same(left: Seen, right: Seen, *, one_number_type: bool = False) -> bool:
    """Equality under which `0`, `False` and `0.0` differ, at any depth."""
    kind = type(left)
    if kind is not type(right):
        return one_number_type and is_number(left) and is_number(right) and left == right
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(
            same(ours, theirs, one_number_type=one_number_type) for ours, theirs in zip(left, right, strict=True)
        )
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(
            same(member, right[key], one_number_type=one_number_type) for key, member in left.items()
        )
    return bool(left == right)


def is_number(value: Seen) -> bool:
    return type(value) in (int, float)


def json_type(value: Json) -> type:
    """The value's type, with one type for all numbers."""
    return float if type(value) is int else type(value)


def value_class(value: Seen) -> str:
    if type(value) is str and not value.isascii():
        return "non-ascii"
    return _CLASS_WHEN_FALSY_OR_NOT.get(type(value), ("foreign", "foreign"))[bool(value)]


def holds_falsy(value: Json) -> bool:
    """Whether the value is falsy, or is a list, such as a loop's results, with a falsy item."""
    return not value or (type(value) is list and not all(value))


def copied(value: Seen) -> Any:
    """A copy that the engine cannot change afterwards."""
    if type(value) is list:
        return [copied(item) if type(item) in _CONTAINERS else item for item in value]
    if type(value) is dict:
        return {key: copied(member) for key, member in value.items()}
    return value


def show(value: Seen) -> str:
    if value is MISSING:
        return "nothing"
    if value_class(value) == "foreign":
        return repr(value)
    return json.dumps(value, ensure_ascii=False, default=repr, skipkeys=True)
