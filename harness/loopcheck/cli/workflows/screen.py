"""Text for the terminal. All of it passes through `show`, since a workflow's names and replies are its author's."""

from collections.abc import Iterator, Sequence
from typing import Final

import typer

from loopcheck.audit.fastgpt.names import Names, node_name, quoted, stand_ins
from loopcheck.text import printable
from loopcheck_engine import Entry, Program

_MAX_VALUE_WIDTH: Final = 100
_SHOWN_FIELDS: Final = ("textOutput", "ifElseResult", "selectResult", "cqResult", "pluginOutput", "updateVarResult")


def show(text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False) -> None:
    typer.secho(printable(text), fg=colour, bold=bold or None, err=err)


def show_caveats(program: Program, names: Names, *, err: bool = False) -> None:
    for warning in program.warnings:
        show(f"Warning: {warning}", "yellow", err=True)
    if services := stand_ins(program):
        show("Stand-ins with typed outputs take the place of these nodes, which need a service:", "yellow", err=err)
        show("\n".join(f"  {names.of(node.id)} ({node.kind})" for node in services) + "\n", err=err)


def tree_lines(entries: Sequence[Entry], indent: str = "") -> Iterator[str]:
    for number, entry in enumerate(entries, 1):
        is_last = number == len(entries)
        yield f"{indent}{'└─' if is_last else '├─'} {_describe(entry)}"
        yield from tree_lines(entry.children, indent + ("   " if is_last else "│  "))


def _describe(entry: Entry) -> str:
    kind = f"{entry.kind}, stand-in" if entry.fields.get("standIn") is True else entry.kind
    parts = [f"iteration {entry.iteration}" if entry.iteration else f"{node_name(entry.node, entry.name)} ({kind})"]
    keys = ("formInputResult",) if entry.kind == "formInput" else _SHOWN_FIELDS
    for value in [quoted(entry.fields[key]) for key in keys if key in entry.fields][:1]:
        parts.append(value if len(value) <= _MAX_VALUE_WIDTH else value[: _MAX_VALUE_WIDTH - 1] + "…")
    if entry.error is not None:
        parts.append(f"{'caught' if entry.error_captured else 'error'}: {quoted(entry.error)}")
    return "  ".join(parts)
