"""Asks the person at the terminal. Prompts go to standard error, and the end of input raises `EOFError`."""

import getpass
import json
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, Final, TypeVar

from loopcheck.audit.fastgpt.file import json_or_text
from loopcheck.audit.fastgpt.names import quoted
from loopcheck.cli.workflows.screen import show
from loopcheck.text import printable
from loopcheck_engine import MISSING, Ask
from loopcheck_engine.audit.fields import FormField, read_field
from loopcheck_engine.conversion import coerce

T = TypeVar("T")

_SWITCH: Final = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_HINTS: Final = {"number": "a number", "switch": "y/n", "json": "JSON", "choices": "numbers, with commas"}
_LEFT_EMPTY: Final[dict[str, Any]] = {"text": "", "choice": "", "choices": [], "switch": False}


def read_line(label: str, *, secret: bool = False) -> str:
    prompt = printable(f"{label}: ")
    if secret and sys.stdin.isatty():
        return getpass.getpass(prompt)
    print(prompt, end="", file=sys.stderr, flush=True)
    try:
        return input().removesuffix("\r")
    finally:
        if not sys.stdin.isatty():
            print(file=sys.stderr)


def answer(ask: Ask) -> str:
    if ask.kind == "userInput":
        return json.dumps(fill_in([read_field(declared) for declared in ask.form]), ensure_ascii=False)
    values = [str(option.get("value", "")) for option in ask.options]
    _list(values)
    return _until_valid("  Choice", lambda text: _chosen(text, values) if values else text)


def fill_in(fields: Sequence[FormField]) -> dict[str, Any]:
    values = {field.key: _ask_for(field) for field in fields}
    return {key: value for key, value in values.items() if value is not MISSING}


def _ask_for(field: FormField) -> Any:
    notes = [_HINTS.get(field.kind), "required" if field.required and field.default is None else None]
    if field.default is not None and not field.secret:
        notes.append(f"default {quoted(field.default)}")
    label = field.label + (f" ({'; '.join(filter(None, notes))})" if any(notes) else "")
    if field.kind in ("choice", "choices"):
        show(f"  {label}", err=True)
        _list(field.choices)
        label = "Choice"
    return _until_valid(f"  {label}", lambda text: _parse(field, text), secret=field.secret)


def _list(choices: Sequence[Any]) -> None:
    for number, choice in enumerate(choices, 1):
        show(f"  {number}. {choice}", err=True)


def _until_valid(label: str, parse: Callable[[str], T], *, secret: bool = False) -> T:
    while True:
        text = read_line(label, secret=secret)
        try:
            return parse(text)
        except ValueError as problem:
            show(f"  {problem}", "red", err=True)


def _parse(field: FormField, text: str) -> Any:
    if not text.strip():
        if field.default is not None:
            return coerce(field.default, field.value_type)
        if field.required:
            raise ValueError("This field is required.")
        return _LEFT_EMPTY.get(field.kind, MISSING)
    if field.kind == "number":
        return _number(field, text)
    if field.kind == "switch":
        if text.strip().lower() not in _SWITCH:
            raise ValueError("Enter y or n.")
        return _SWITCH[text.strip().lower()]
    if field.kind == "choice":
        return _chosen(text, field.choices)
    if field.kind == "choices":
        return [_chosen(part, field.choices) for part in text.split(",")]
    return json_or_text(text) if field.kind == "json" else text


def _number(field: FormField, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("Enter a number, such as 12 or 0.5.")
    if number < field.lowest:
        raise ValueError(f"Enter at least {field.lowest:g}.")
    if number > field.highest:
        raise ValueError(f"Enter at most {field.highest:g}.")
    return int(number) if number.is_integer() else number


def _chosen(text: str, choices: Sequence[T]) -> T:
    """An option's own text goes before a position, so that an option such as "10" can be typed."""
    named = {str(number): choice for number, choice in enumerate(choices, 1)}
    named |= {str(choice).strip(): choice for choice in choices}
    if text.strip() not in named:
        raise ValueError(f"Enter a number from 1 to {len(choices)}, or an option's text.")
    return named[text.strip()]
