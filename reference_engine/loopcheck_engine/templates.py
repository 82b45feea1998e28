"""Expands `{{variable}}` and `{{$node.output$}}` in text."""

import re
from collections.abc import Callable, Container, Mapping
from typing import Any

from .errors import NodeError
from .frame import Scope
from .program import VARIABLES, Getter
from .values import render

MAX_ROUNDS = 11
MAX_TEXT_LENGTH = 10_000_000

_VARIABLE = re.compile(r"\{\{([^{}]+)\}\}")
_OUTPUT = re.compile(r"\{\{\$([^.{}]+)\.([^${}]+)\$\}\}")

Lookup = Callable[[str, str], Getter]


def compile_template(text: str, lookup: Lookup, system_keys: Container[str]) -> Getter:
    """Resolve the placeholders of a text once. Only values that bring in more of them need a search at run time."""

    def expand_fully(scope: Scope) -> str:
        return _expand(text, scope, lookup, system_keys)

    head, *rest = _OUTPUT.split(text)
    if "{{" in head or any("{{" in literal for literal in rest[2::3]):
        return expand_fully
    parts = [(lookup(rest[at], rest[at + 1]), rest[at + 2]) for at in range(0, len(rest), 3)]

    def expand(scope: Scope) -> str:
        result = head
        for getter, literal in parts:
            value = getter(scope)
            result += (value if type(value) is str else render(value)) + literal
        return expand_fully(scope) if "{{" in result or len(result) > MAX_TEXT_LENGTH else result

    return expand


def fill(text: str, values: Mapping[str, Any]) -> str:
    """Replace each `{{key}}` that `values` has."""
    return _substitute(_VARIABLE, text, lambda match: render(values[match[1]]) if match[1] in values else match[0])


def _expand(text: str, scope: Scope, lookup: Lookup, system_keys: Container[str]) -> str:
    def variable(match: re.Match[str]) -> str:
        key = match[1]
        if key in system_keys:
            return render(lookup(VARIABLES, key)(scope))
        return render(scope.variables[key]) if key in scope.variables else match[0]

    def output(match: re.Match[str]) -> str:
        return render(lookup(match[1], match[2])(scope))

    for _ in range(MAX_ROUNDS):
        before, text = text, _substitute(_OUTPUT, _substitute(_VARIABLE, text, variable), output)
        if text == before or "{{" not in text:
            break
    return text


def _substitute(pattern: re.Pattern[str], text: str, replace: Callable[[re.Match[str]], str]) -> str:
    """`re.sub` that gives up early, since an answer that quotes its own placeholder grows exponentially."""
    length = len(text)

    def counted(match: re.Match[str]) -> str:
        nonlocal length
        replacement = replace(match)
        length += len(replacement) - len(match[0])
        if length > MAX_TEXT_LENGTH:
            raise NodeError(f"expanding the text would exceed the limit of {MAX_TEXT_LENGTH} characters")
        return replacement

    return pattern.sub(counted, text)
