"""Expands `{{variable}}` and `{{$node.output$}}` in text."""

import re
from collections.abc import Callable
from typing import Any, Protocol

from .errors import NodeError
from .frame import Getter, ValueScope
from .values import render

MAX_ROUNDS = 11
MAX_TEXT_LENGTH = 10_000_000

_VARIABLE = re.compile(r"\{\{([^{}]+)\}\}")
_OUTPUT = re.compile(r"\{\{\$([^.{}]+)\.([^${}]+)\$\}\}")
_EITHER = re.compile(f"{_OUTPUT.pattern}|{_VARIABLE.pattern}")


class Placeholders(Protocol):
    def output_placeholder(self, node_id: str, output_id: str) -> Getter: ...

    def variable_placeholder(self, key: str) -> Getter: ...


def compile_template(text: str, names: Placeholders) -> Getter:
    """Resolve the placeholders of a text once. Only values that bring in more of them need a search at run time."""
    head, *rest = _EITHER.split(text)
    parts = tuple(
        (names.variable_placeholder(key) if key else names.output_placeholder(node_id, output_id), literal)
        for node_id, output_id, key, literal in zip(rest[::4], rest[1::4], rest[2::4], rest[3::4], strict=True)
    )

    def expand(scope: ValueScope) -> str:
        result = head
        for getter, literal in parts:
            value = getter(scope)
            result += (value if type(value) is str else render(value)) + literal
            if len(result) > MAX_TEXT_LENGTH:
                raise _too_long()
        return _expand_repeatedly(text, scope, names) if "{{" in result else result

    return expand


def fill_variables(text: str, value_of: Callable[[str], Any]) -> str:
    """Replace each `{{key}}`, and those that the values bring in."""
    for _ in range(MAX_ROUNDS):
        before, text = text, _substitute(_VARIABLE, text, value_of)
        if text == before:
            break
    return text


def _expand_repeatedly(text: str, scope: ValueScope, names: Placeholders) -> str:
    """As in FastGPT, a further round needs a `{{$`, so a `{{key}}` alone in an output stays as it is."""
    for _ in range(MAX_ROUNDS):
        filled = fill_variables(text, lambda key: names.variable_placeholder(key)(scope))
        text = _substitute(_OUTPUT, filled, lambda node_id, key: names.output_placeholder(node_id, key)(scope))
        if text == filled or "{{$" not in text:
            break
    return text


def _substitute(pattern: re.Pattern[str], text: str, value_of: Callable[..., Any]) -> str:
    """Gives up early, since values that quote each other's placeholders grow exponentially."""
    length = len(text)

    def replace(match: re.Match[str]) -> str:
        nonlocal length
        value = value_of(*match.groups())
        replacement = match[0] if isinstance(value, str) and match[0] in value else render(value)
        length += len(replacement) - len(match[0])
        if length > MAX_TEXT_LENGTH:
            raise _too_long()
        return replacement

    return pattern.sub(replace, text)


def _too_long() -> NodeError:
    return NodeError(f"expanding the text would exceed the limit of {MAX_TEXT_LENGTH} characters")
