"""Checks of the types in a workflow file. Each error names the field; callers add the node."""

from typing import Any, TypeVar

from .errors import WorkflowError
from .program import Json

T = TypeVar("T")

_NAMES = {
    dict: "an object",
    list: "a list",
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    type(None): "null or absent",
}


def expect(value: Any, kind: type[T], place: str) -> T:
    if type(value) is not kind:
        raise WorkflowError(f"{place} must be {_NAMES[kind]}, but is {_NAMES.get(type(value), type(value).__name__)}")
    return value


def optional(value: Any, kind: type[T], place: str) -> T:
    """Like `expect`, but null gives the type's empty value."""
    return kind() if value is None else expect(value, kind, place)


def objects(value: Any, place: str) -> list[Json]:
    """A list of objects; null gives an empty one."""
    items = value if type(value) is list else optional(value, list, place)
    for item in items:
        if type(item) is not dict:
            expect(item, dict, f"{place}[{items.index(item)}]")
    return items
