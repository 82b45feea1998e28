"""The deprecated `loop` node: it collects a value per item, and shares its scope with the outside."""

from typing import Any

from ..frame import Frame, Visit
from ..program import Node
from ..scheduler import drain
from .iterations import numbered_item, read_items
from .snapshot import ContainerPause


class OldLoops:
    def start(self, frame: Frame, node: Node) -> Visit:
        limit = frame.request.engine.limits.iterations
        items = read_items(frame, node, f"Input array length cannot be greater than {limit}")
        return self.go_on(frame.body(node, frame.scope), node, items, [], Visit(frame.request.new_id()))

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        levels = frame.request.engine.seams.levels
        body, results, outcome = frame.body(node, frame.scope), list(pause["results"]), Visit(pause["row"])
        levels.restore_body(body, pause["bodies"][0])
        levels.resume(body)
        if self.end_iteration(body, node, pause["items"], results, outcome):
            return outcome
        return self.go_on(body, node, pause["items"], results, outcome)

    def go_on(self, body: Frame, node: Node, items: list[Any], results: list[Any], outcome: Visit) -> Visit:
        assert outcome.row is not None
        for iteration in range(body.iteration + 1, len(items) + 1):
            body.restart(iteration, outcome.row, numbered_item(items, iteration))
            drain(body, node.start)
            if self.end_iteration(body, node, items, results, outcome):
                return outcome
        outcome.result = {"loopArray": results}
        return outcome

    def end_iteration(self, body: Frame, node: Node, items: list[Any], results: list[Any], outcome: Visit) -> bool:
        """True if no other iteration follows in this request. An error in the body does not end this kind of loop."""
        assert outcome.row is not None
        outcome.points += body.points
        if body.request.halted:
            return True
        if body.paused:
            outcome.pause = {
                "type": "loopInteractive",
                "node": node.id,
                "row": outcome.row,
                "bodies": [body.request.engine.seams.levels.save_body(body)],
                "items": items,
                "results": results,
            }
            return True
        results.append(body.result[0] if body.result else None)
        return False
