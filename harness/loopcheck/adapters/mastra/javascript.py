"""Writes small pieces of JavaScript. Nothing here knows of workflows."""

import json
import re
from collections.abc import Iterable, Mapping
from textwrap import indent
from typing import Final

from loopcheck_strategies.values import Json

QUOTED: Final = re.compile(r'"(?:[^"\\]|\\.)*"')
_IDENTIFIER: Final = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# Neither a property after a dot nor a key before a colon.
_VARIABLE: Final = re.compile(r"(?:(?<![\w.])|(?<=\.\.\.))[A-Za-z_]\w*\b(?!:)")


def literal(value: Json) -> str:
    if isinstance(value, dict):
        # Not `object_of`, whose shorthand would break on `{ "": "" }` or `{ null: null }`.
        inside = ", ".join(f"{key_of(name)}: {literal(member)}" for name, member in value.items())
        return f"{{ {inside} }}" if inside else "{}"
    return array_of(map(literal, value)) if isinstance(value, list) else json.dumps(value)


def key_of(name: str) -> str:
    if name == "__proto__":  # Unless it is computed, this key sets the prototype.
        return '["__proto__"]'
    return name if _IDENTIFIER.fullmatch(name) else json.dumps(name)


def object_of(members: Mapping[str, str]) -> str:
    inside = ", ".join(key if key == value else f"{key}: {value}" for key, value in members.items())
    return f"{{ {inside} }}" if inside else "{}"


def array_of(elements: Iterable[str]) -> str:
    return f"[{', '.join(elements)}]"


def member(expression: str, accessor: str) -> str:
    return f"({expression}){accessor}" if accessor and expression.startswith("await ") else expression + accessor


def block(opening: str, statements: Iterable[str], closing: str = "}") -> str:
    return "\n".join([opening, *(indent(statement, "  ") for statement in statements), closing])


def used(names: Iterable[str], code: str) -> list[str]:
    """Those of the names that the code reads as variables."""
    variables = set(_VARIABLE.findall(QUOTED.sub('""', code)))
    return [name for name in names if name in variables]
