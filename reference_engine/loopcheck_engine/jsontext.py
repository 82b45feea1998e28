"""JSON text in and out, quickly.

pydantic's codec is several times faster than the standard one, but it refuses two things that JavaScript allows:
half of a surrogate pair, and deep nesting. The standard codec takes over for those.
"""

import json
from typing import Any, NoReturn

from pydantic_core import from_json, to_json

MAX_VALUE_NESTING = 100


def dumps(value: Any) -> bytes:
    try:
        return to_json(value)
    except ValueError:
        return json.dumps(value, separators=(",", ":"), default=_plain).encode()


def loads(text: str | bytes, *, allow_nan: bool = True) -> Any:
    try:
        return from_json(text, allow_inf_nan=allow_nan)
    except (ValueError, TypeError):
        return json.loads(text, parse_constant=None if allow_nan else _refuse_constant)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def _plain(value: object) -> Any:
    return from_json(to_json(value))


def is_shallow(value: Any) -> bool:
    try:
        shallow_bytes(value)
    except ValueError:
        return False
    return True


def shallow_bytes(value: Any) -> bytes:
    """Encode a value, or raise `ValueError` if it is not JSON or is nested absurdly."""
    try:
        return to_json(value)
    except ValueError:
        if nested_too_deeply(value):
            raise ValueError(f"a value is nested more than {MAX_VALUE_NESTING} deep") from None
        return dumps(value)


def nested_too_deeply(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_VALUE_NESTING + 1):
        containers = {id(item): item for item in level if isinstance(item, dict | list | tuple)}.values()
        if not containers:
            return False
        level = [member for item in containers for member in (item.values() if isinstance(item, dict) else item)]
    return True
