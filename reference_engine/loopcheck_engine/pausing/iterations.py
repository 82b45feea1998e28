"""What the three kinds of loop share."""

from typing import Any

from ..errors import NodeError
from ..frame import Frame
from ..program import Json, Node
from ..values import MISSING


def read_items(frame: Frame, node: Node, too_long: str) -> list[Any]:
    items = node.plan.items(frame.scope)
    if items is MISSING or (items is None and node.kind == "loopRun"):
        return []
    if not isinstance(items, list):
        raise NodeError(
            "workflow:loop_run_input_not_array" if node.kind == "loopRun" else "Input value is not an array"
        )
    if len(items) > frame.request.engine.limits.iterations:
        raise NodeError(too_long)
    return items


def numbered_item(items: list[Any], iteration: int) -> Json:
    """The outputs of a `loopStart`, whose index counts from 1."""
    return {"loopStartInput": items[iteration - 1], "loopStartIndex": iteration}


def record_iteration(body: Frame, loop_row: int, seconds: float, error: str | None, fields: Json | None) -> None:
    """Write the wrapper row of an iteration, with the time and points of this request only."""
    assert body.node is not None
    failure = None if error is None else (error, False)
    body.request.record += (body.row, loop_row, body.node.label, body.iteration, seconds, body.points, failure, fields)
