"""The answers and service results that an audit tries. Each list begins with its plainest member."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from ..conversion import coerce
from ..host import Ask, StandIn
from ..nodes.services import typed_outputs
from ..program import VARIABLES, Json, Node
from .fields import FormField, read_field
from .hints import Hints, Place, place_of

T = TypeVar("T")

ServiceResult = StandIn | None
"""What a service gives, or None if it fails."""

FILES = "userFiles"
"""The output of the start node, and the request variable, that holds the attached files."""

_PLAIN_MESSAGE = "hello"
_FALSY: Json = {"string": "", "number": 0, "boolean": False, "object": {}}
_PLAIN: Json = {"string": "text", "number": 1, "boolean": True, "object": {"key": "text"}}


def openings(start: Node, fields: Sequence[FormField], hints: Hints) -> list[tuple[str, Json]]:
    """First messages, each with its variables."""
    messages = _distinct([_PLAIN_MESSAGE, *hints.texts((start.id, "userChatInput"))])
    places = [place_of(start, field.key) if field.key in start.inputs else (VARIABLES, field.key) for field in fields]
    forms = _forms({field.key: _field_values(field, place, hints) for field, place in zip(fields, places, strict=True)})
    if (start.id, FILES) in hints.read:
        forms += [{**form, FILES: ["file.pdf"]} for form in forms]
    return [(text, form) for text in messages for form in forms]


def answers(ask: Ask, node: Node, hints: Hints) -> list[str]:
    if ask.kind == "userSelect":
        return _distinct(str(option.get("value", "")) for option in ask.options) or [""]
    values = {field.key: _field_values(field, place_of(node, field.key), hints) for field in map(read_field, ask.form)}
    return [json.dumps(form, ensure_ascii=False) for form in _forms(values)]


def unusual_results(node: Node, hints: Hints) -> list[ServiceResult]:
    """Besides the typed defaults: every other branch, other values for the outputs that are read, and a failure."""
    usual = typed_outputs(node)
    values = {
        output.key: _distinct([usual[output.key], *_typed_values(output.value_type, (node.id, output.id), hints)])
        for output in node.outputs
        if output.key in usual and (node.id, output.id) in hints.read and not node.branches
        if output.key not in node.known_outputs
    }
    changes = [{key: form[key] for key in form if form[key] is not usual[key]} for form in _forms(values)[1:]]
    results: list[ServiceResult] = [*[StandIn(branch=branch) for branch in node.branches[1:]], *map(StandIn, changes)]
    return [*results, None] if node.catches or node.container else results


def _forms(values: dict[str, list[Any]]) -> list[Json]:
    """All fields plain, or all falsy where they can be; and both again with one field changed."""
    plain = {key: options[0] for key, options in values.items()}
    falsy = {key: next((value for value in options if not value), options[0]) for key, options in values.items()}
    changed = [{**base, key: value} for base in (plain, falsy) for key, options in values.items() for value in options]
    return _distinct([plain, *changed, falsy])


def _field_values(field: FormField, place: Place, hints: Hints) -> list[Any]:
    """Only what the page would let through."""
    values: list[Any]
    if field.kind == "number":
        values = [min(max(number, field.lowest), field.highest) for number in (1, 0, *hints.numbers(place))]
    elif field.kind == "switch":
        values = [True, False]
    elif field.kind == "choice":
        values = [*field.choices, ""]
    elif field.kind == "choices":
        values = [*([choice] for choice in field.choices), list(field.choices), []]
    elif field.kind == "text":
        values = [_PLAIN["string"], "", *hints.texts(place)]
    else:
        values = [_plain_value(field.value_type), *_typed_values(field.value_type, place, hints)]
    if field.default is not None:
        values.insert(0, coerce(field.default, field.value_type))
    return _distinct(value for value in values if not (field.required and value in ("", []))) or values[:1]


def _plain_value(value_type: str) -> Any:
    if value_type.startswith("array"):
        return [_plain_value(value_type.removeprefix("array").lower())]
    return _PLAIN.get(value_type, _PLAIN["string"])


def _typed_values(value_type: str, place: Place, hints: Hints) -> list[Any]:
    if value_type.startswith("array"):
        element = value_type.removeprefix("array").lower()
        return [[_plain_value(element), _FALSY.get(element, 0)], []]
    if value_type == "number":
        return [0, *hints.numbers(place)]
    if value_type == "string":
        return ["", *hints.texts(place)]
    if value_type in ("", "any"):
        return [0, "", False, *hints.texts(place)]
    return [_FALSY.get(value_type, [])]


def _distinct(values: Iterable[T]) -> list[T]:
    """By `repr`, under which 0 and False differ."""
    seen: dict[str, T] = {}
    for value in values:
        seen.setdefault(repr(value), value)
    return list(seen.values())
