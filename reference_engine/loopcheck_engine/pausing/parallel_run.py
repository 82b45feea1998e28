"""The `parallelRun` node.

Items run in waves as wide as the concurrency. All items of a wave start from the same values, and commit in item
order once the whole wave has ended, so the order in which their asks are answered cannot change the result.
"""

from typing import Any

from ..frame import Frame, Visit
from ..program import Json, Node
from ..scheduler import drain
from ..values import MISSING, to_number
from .iterations import numbered_item, read_items, record_iteration
from .levels import body_holds_answer, restore_changes, save_changes
from .snapshot import Body, ContainerPause, EndedItem

NO_END = "workflow:parallel_task_not_reach_end"
MAX_RETRIES = 5


def _setting(value: Any, default: int, least: int, most: int) -> int:
    number = default if value is None or value is MISSING else to_number(value)
    return int(min(max(number if number == number else default, least), most))


def _results(ended: list[EndedItem]) -> Json:
    values = [item["value"] for item in ended if item["error"] is None]
    return {
        "parallelSuccessResults": values,
        "parallelFullResults": [
            {"success": item["error"] is None, "message": item["error"] or "", "data": item["value"]} for item in ended
        ],
        "parallelStatus": "success" if len(values) == len(ended) else "partial_success" if values else "failed",
    }


class ParallelRuns:
    """`progress` is the pause in the making: it becomes the snapshot if any item is left paused."""

    def start(self, frame: Frame, node: Node) -> Visit:
        limits, scope = frame.request.engine.limits, frame.scope
        progress: ContainerPause = {
            "type": "parallelRunInteractive",
            "node": node.id,
            "items": read_items(frame, node, f"Input array length cannot be greater than {limits.iterations}"),
            "row": frame.request.new_id(),
            "bodies": [],
            "ended": [],
            "concurrency": _setting(node.plan.concurrency(scope), 5, 1, limits.concurrency),
            "retries": _setting(node.plan.retries(scope), 3, 0, MAX_RETRIES),
        }
        return self.go_on(frame, node, progress, Visit(progress["row"]), 0)

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        progress: ContainerPause = {**pause, "bodies": [], "ended": list(pause["ended"])}
        outcome = Visit(pause["row"])
        for saved in pause["bodies"]:
            if body_holds_answer(saved, frame.request.answers) and not frame.request.halted:
                self.resume_item(frame, node, progress, outcome, saved)
            else:
                progress["bodies"].append(saved)
        wave_start = (pause["bodies"][0]["iteration"] - 1) // pause["concurrency"] * pause["concurrency"]
        return self.go_on(frame, node, progress, outcome, wave_start)

    def go_on(self, frame: Frame, node: Node, progress: ContainerPause, outcome: Visit, committed: int) -> Visit:
        ended, count = progress["ended"], len(progress["items"])
        while not progress["bodies"] and not frame.request.halted:
            ended[committed:] = [self.commit(frame, node, item) for item in sorted(ended[committed:], key=_position)]
            committed = len(ended)
            if committed == count:
                outcome.result = _results(ended)
                return outcome
            for iteration in range(committed + 1, min(committed + progress["concurrency"], count) + 1):
                if not frame.request.halted:
                    self.run_item(frame, node, progress, outcome, iteration, 0)
        outcome.pause = progress
        return outcome

    def run_item(
        self, frame: Frame, node: Node, progress: ContainerPause, outcome: Visit, iteration: int, attempt: int
    ) -> None:
        started = frame.request.engine.clock()
        body = frame.body(node, frame.scope.isolated(node))
        body.iteration, body.attempt, body.row = iteration, attempt, frame.request.new_id()
        body.given = numbered_item(progress["items"], iteration)
        drain(body, node.start)
        self.end_attempt(body, node, progress, outcome, started)

    def resume_item(self, frame: Frame, node: Node, progress: ContainerPause, outcome: Visit, saved: Body) -> None:
        engine = frame.request.engine
        started = engine.clock()
        body = frame.body(node, frame.scope.isolated(node))
        engine.seams.levels.restore_body(body, saved)
        engine.seams.levels.resume(body)
        self.end_attempt(body, node, progress, outcome, started)

    def end_attempt(self, body: Frame, node: Node, progress: ContainerPause, outcome: Visit, started: float) -> None:
        assert body.parent is not None
        request = body.request
        outcome.points += body.points
        error = request.halted or (None if body.paused or body.result else body.error or NO_END)
        record_iteration(body, progress["row"], request.engine.clock() - started, error, None)
        if request.halted:
            return
        if body.paused:
            progress["bodies"].append(request.engine.seams.levels.save_body(body))
            return
        if error is not None and body.attempt < progress["retries"]:
            self.run_item(body.parent, node, progress, outcome, body.iteration, body.attempt + 1)
            return
        value = body.result[0] if body.result else None
        changes = save_changes(body.scope)
        progress["ended"].append({"iteration": body.iteration, "error": error, "value": value, "changes": changes})

    def commit(self, frame: Frame, node: Node, item: EndedItem) -> EndedItem:
        """Apply the changes of an item that succeeded. Gives the item without them."""
        changes = item["changes"]
        if item["error"] is None and (changes["variables"] or changes["outputs"]):
            scope = frame.scope.isolated(node)
            restore_changes(scope, changes)
            scope.commit()
        return {**item, "changes": {"variables": {}, "outputs": {}}}


def _position(item: EndedItem) -> int:
    return item["iteration"]
