"""Text for the terminal. All of it passes through `show`, since a workflow's names and replies are its author's."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Final

import typer

from loopcheck.text import printable
from loopcheck_engine import Ask, Entry, Node, Program

_MAX_VALUE_WIDTH: Final = 100
_SHOWN_FIELDS: Final = ("textOutput", "ifElseResult", "selectResult", "cqResult", "pluginOutput", "updateVarResult")


def show(text: str = "", colour: str | None = None, *, bold: bool = False, err: bool = False) -> None:
    typer.secho(printable(text), fg=colour, bold=bold or None, err=err)


def quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def node_name(node_id: str, name: str) -> str:
    """The name on the canvas, and the id where it differs, since names need not be unique."""
    return " ".join((node_id if name == node_id else f"{name} [{node_id}]").split())


class Names:
    def __init__(self, program: Program) -> None:
        self._names: dict[str, str] = {}
        for node in program.nodes():
            self._names.setdefault(node.id, node_name(node.id, node.name))

    def of(self, node_id: str) -> str:
        return self._names.get(node_id, node_id)

    def of_ask(self, ask: Ask) -> str:
        around = [self.of(step.node) + (f", iteration {step.iteration}" if step.iteration else "") for step in ask.via]
        return self.of(ask.node) + (f" (in {' > '.join(around)})" if around else "")


def show_caveats(program: Program, *, err: bool = False) -> None:
    for warning in program.warnings:
        show(f"Warning: {warning}", "yellow", err=True)
    if services := stand_ins(program):
        show("Stand-ins with typed outputs take the place of these nodes, which need a service:", "yellow", err=err)
        show("\n".join(f"  {node_name(node.id, node.name)} ({node.kind})" for node in services) + "\n", err=err)


def stand_ins(program: Program) -> list[Node]:
    return [node for node in program.nodes() if node.is_service]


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
