"""What several faults need."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

from ..frame import Frame
from ..pausing.snapshot import Body, ContainerPause, Level, State
from ..program import CATCH, Json, Node

_NOTES: WeakKeyDictionary[object, dict[Any, Any]] = WeakKeyDictionary()
# Cells of the last row.
_SECONDS, _POINTS = -4, -3


def notes(owner: object) -> dict[Any, Any]:
    """A fault's memory, which lives as long as a request or an engine. The seams themselves stay stateless."""
    return _NOTES.setdefault(owner, {})


def place(frame: Frame, node: Node) -> tuple[str, int | None, int]:
    """A node within one iteration or call."""
    return node.id, frame.row, frame.iteration


def loose(saved: Any) -> Json:
    """Part of a snapshot as a plain dict, for a fault that stores a field of its own."""
    document: Json = saved
    return document


def is_body_of(frame: Frame, *kinds: str) -> bool:
    return frame.node is not None and frame.node.kind in kinds


def activate_edges(frame: Frame, node: Node) -> None:
    """Mark the edges out of a node as active without queueing their targets."""
    for branch, target, name in node.edges:
        frame.edges.setdefault(target.id, {})[name] = branch != CATCH


def with_body(pause: ContainerPause, **fields: Any) -> ContainerPause:
    """A copy of a pause in which its first body has other fields."""
    body: Any = {**pause["bodies"][0], **fields}
    return {**pause, "bodies": [body, *pause["bodies"][1:]]}


def bodies(level: Level | None) -> Iterator[tuple[ContainerPause, Body]]:
    for pause in level["paused"] if level else ():
        if "bodies" in pause:
            for body in pause["bodies"]:
                yield pause, body
                yield from bodies(body["level"])


def levels(state: State) -> list[Level]:
    snapshot = state["snapshot"]
    return [snapshot, *[body["level"] for _, body in bodies(snapshot)]] if snapshot else []


def add_to_last_row(frame: Frame, *, seconds: float = 0, points: float = 0) -> None:
    record = frame.request.record
    record[_SECONDS] += seconds
    record[_POINTS] += points
