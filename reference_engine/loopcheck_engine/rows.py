"""The append-only record of a chat, and its fold into the detail tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .collector import uncollected
from .program import Json

# A node's id, kind and name.
Label = tuple[str, str, str]
# An error's message, and whether the node caught it.
RowError = tuple[str, bool]
# id, parent id, label, iteration, seconds, points, failure, fields. Seconds and points are increments.
# Only a row that can have children or span requests needs an id; only a wrapper has an iteration.
Row = tuple[int | None, int | None, Label, int | None, float, float, RowError | None, Json | None]
# Rows laid end to end. One flat list keeps a long run from slowing down: the cycle collector would rescan tuples.
RowLog = list[Any]
ROW_CELLS = 8


def split(record: RowLog) -> Iterator[Row]:
    cells = iter(record)
    return zip(cells, cells, cells, cells, cells, cells, cells, cells)  # noqa: B905  # a keyword doubles the cost of a short record


@dataclass(slots=True)
class Entry:
    """One executed node, or one iteration of the loop `node`. Seconds and points include the children's."""

    id: int | None
    parent: int | None
    node: str
    kind: str
    name: str
    iteration: int | None
    seconds: float
    points: float
    error: str | None
    error_captured: bool
    fields: Json
    children: list["Entry"] = field(default_factory=list)

    @property
    def descendants(self) -> int:
        return sum(1 + child.descendants for child in self.children)

    def to_trace(self) -> Json:
        trace: Json = {"node": self.node} if self.iteration is None else {"iteration": self.iteration}
        trace["type"] = self.kind
        if self.error is not None:
            trace["error"] = self.error
        if self.error_captured:
            trace["errorCaptured"] = True
        if self.children:
            trace["children"] = [child.to_trace() for child in self.children]
        return trace


def read_row(row: Row) -> Entry:
    row_id, parent, (node, kind, name), iteration, seconds, points, failure, fields = row
    error, captured = failure or (None, False)
    own_fields = {**fields} if fields else {}
    return Entry(row_id, parent, node, kind, name, iteration, seconds, points, error, captured, own_fields, [])


@uncollected
def fold(rows: Iterable[Row]) -> list[Entry]:
    """Merge rows with the same id and parent at the place of the first, then nest them."""
    entries: list[Entry] = []
    merged: dict[tuple[int, int | None], Entry] = {}
    for row in rows:
        entry = read_row(row)
        first = entry if entry.id is None else merged.setdefault((entry.id, entry.parent), entry)
        if first is entry:
            entries.append(entry)
        else:
            _merge(first, entry)
    parents: dict[int | None, Entry] = {row_id: entry for (row_id, _), entry in merged.items()}
    top: list[Entry] = []
    for entry in entries:
        parent = parents.get(entry.parent)
        (top if parent is None else parent.children).append(entry)
    return top


def _merge(first: Entry, later: Entry) -> None:
    first.seconds += later.seconds
    first.points += later.points
    first.fields.update(later.fields)
    if later.error is not None:
        first.error, first.error_captured = later.error, later.error_captured
