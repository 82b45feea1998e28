"""FastGPT's two rules for fitting a value to a declared type: coercion and casting."""

import json
from typing import Any

from .values import MISSING, render, to_number, trim, truthy

UNTYPED = frozenset({"", "any", "dynamic"})


def coerce(value: Any, value_type: str) -> Any:
    """The rule for inputs and variable writes: make the value fit."""
    if value is None or value is MISSING:
        return value
    if value_type == "string":
        return render(value)
    if value_type == "number":
        return None if value == "" else _as_number(value)
    if value_type == "boolean":
        return value.lower() == "true" if isinstance(value, str) else truthy(value)
    if value_type == "object":
        return value if isinstance(value, (dict, list)) else _parse_container(value, {})
    if value_type.startswith("array"):
        return value if isinstance(value, list) else _parse_container(value, [value])
    return value


def cast(value: Any, value_type: str) -> Any:
    """The rule for outputs in templates and for a loop's custom outputs: what has the wrong shape is missing."""
    if not value_type:
        return value
    if value is None or value is MISSING:
        return MISSING
    if value_type == "string":
        return render(value)
    if value_type == "number":
        return _as_number(value)
    if value_type == "boolean":
        return truthy(value)
    if value_type.startswith("array"):
        return value if isinstance(value, list) else MISSING
    if value_type in ("object", "datasetQuote", "selectApp", "selectDataset"):
        return value if isinstance(value, (dict, list)) else MISSING
    return value


def _as_number(value: Any) -> Any:
    return value if type(value) in (int, float) else to_number(value)


def _parse_container(value: Any, otherwise: Any) -> Any:
    text = trim(value) if isinstance(value, str) else ""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return otherwise
    try:
        return _parse_json5(text)
    except (ValueError, RecursionError):
        return otherwise


def _parse_json5(text: str) -> Any:
    # Nearly all such text is plain JSON, and json5 is hundreds of times slower, and slow to import.
    try:
        return json.loads(text)
    except ValueError:
        import json5

        return json5.loads(text)
