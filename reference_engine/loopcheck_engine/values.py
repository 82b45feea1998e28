"""JSON values as JavaScript sees them: truth, numbers and text."""

import json
import math
import re
from decimal import Decimal
from enum import Enum
from typing import Any, Final


class Missing(Enum):
    """JavaScript's `undefined`, which differs from `null`."""

    MISSING = None

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Final = Missing.MISSING

_WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_DECIMAL = re.compile(r"[+-]?(Infinity|([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?)")
_PREFIXED = re.compile(r"0([xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_ARRAY_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
EXACT_INTEGERS = 2**53


def trim(text: str) -> str:
    return text.strip(_WHITESPACE)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def truthy(value: Any) -> bool:
    """`Boolean(value)`: empty arrays and objects are true, NaN is false."""
    if isinstance(value, (list, dict)):
        return True
    return value is not MISSING and bool(value) and value == value


def tidy(number: float) -> float:
    """Give a computed number the form that it would have after a trip through JavaScript's JSON."""
    if -EXACT_INTEGERS <= number <= EXACT_INTEGERS:
        return number if number % 1 else int(number)
    # Through Decimal, an integer too large for a float becomes infinite instead of raising.
    return float(Decimal(number))


def to_number(value: Any) -> float:
    """`Number(value)`."""
    if isinstance(value, (int, float)):
        return tidy(value)
    if value is None:
        return 0
    text = trim(to_string(value))
    if _DECIMAL.fullmatch(text):
        return tidy(float(text))
    if _PREFIXED.fullmatch(text):
        return tidy(int(text, 0))
    return math.nan if text else 0


def number_text(number: float) -> str:
    number = tidy(number)
    if isinstance(number, int):
        return str(number)
    if not math.isfinite(number):
        return json.dumps(number)
    return format(Decimal(repr(number)).normalize(), "f" if 1e-6 <= abs(number) < 1e21 else "e")


def to_string(value: Any) -> str:
    """`String(value)`."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, float)):
        return number_text(value)
    if isinstance(value, list):
        return ",".join("" if item is None else to_string(item) for item in value)
    if isinstance(value, dict):
        return "[object Object]"
    return "null" if value is None else "undefined"


def render(value: Any) -> str:
    """The text that a placeholder shows."""
    if isinstance(value, str):
        return value
    if type(value) is int and -EXACT_INTEGERS <= value <= EXACT_INTEGERS:
        return str(value)
    if isinstance(value, (list, dict)):
        return stringify(value)
    return "" if value is MISSING else to_string(value)


def stringify(value: Any, indent: str = "", margin: str = "\n") -> str:
    """`JSON.stringify(value, null, indent)`."""
    if isinstance(value, str):
        return json.encoder.encode_basestring(value)
    inner = margin + indent
    if isinstance(value, list):
        brackets, parts = "[]", [stringify(item, indent, inner) for item in value]
    elif isinstance(value, dict):
        colon = ": " if indent else ":"
        keys = sorted(value, key=_key_order)
        brackets, parts = "{}", [stringify(key) + colon + stringify(value[key], indent, inner) for key in keys]
    else:
        return "null" if isinstance(value, float) and not math.isfinite(value) else to_string(value)
    if indent and parts:
        return brackets[0] + inner + ("," + inner).join(parts) + margin + brackets[1]
    return brackets[0] + ",".join(parts) + brackets[1]


def _key_order(key: str) -> float:
    """JavaScript lists integer keys first, in ascending order."""
    return int(key) if _ARRAY_INDEX.fullmatch(key) else math.inf
