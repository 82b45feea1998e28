"""Pieces of Python source."""

from collections.abc import Iterable, Mapping

from loopcheck_strategies.values import Json


def constant(value: Json) -> str:
    """Like `repr`, but with double quotes where they need no escape."""
    if isinstance(value, list):
        return listed(map(constant, value))
    if isinstance(value, tuple):
        return f"({', '.join(map(constant, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{constant(key)}: {constant(member)}" for key, member in value.items()) + "}"
    return f'"{repr(value)[1:-1]}"' if isinstance(value, str) and '"' not in value else repr(value)


def listed(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def mapping(entries: Mapping[str, str], base: str = "") -> str:
    """A dict of expressions, on top of the dict `base`."""
    return "{" + commas(base and f"**{base}", *(f'"{key}": {value}' for key, value in entries.items())) + "}"


def commas(*parts: str) -> str:
    """Leaves out the empty parts."""
    return ", ".join(filter(None, parts))


def indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines] or ["    pass"]


def paragraphs(parts: Iterable[str], gap: int = 2) -> str:
    return ("\n" * (gap + 1)).join(filter(None, parts))
