"""Small pieces for writing Python source."""

from collections.abc import Iterable


def indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def listed(expressions: Iterable[str]) -> str:
    return f"[{', '.join(expressions)}]"
