"""The `loopRun` node: iterations in turn, in a scope of their own."""

from typing import Any

from ..conversion import cast
from ..errors import NodeError
from ..frame import Frame, Visit
from ..plans import LoopRunPlan
from ..program import Json, Node
from ..scheduler import drain
from ..values import MISSING
from .iterations import read_items, record_iteration
from .snapshot import ContainerPause

TOO_MANY = "workflow:loop_run_max_iterations_exceeded"
NEEDS_BREAK = "workflow:loop_run_conditional_requires_break"


def start_outputs(plan: LoopRunPlan, items: list[Any], iteration: int) -> Json:
    if plan.conditional:
        return {"currentIteration": iteration}
    return {"currentItem": items[iteration - 1], "currentIndex": iteration - 1}


def custom_outputs(plan: LoopRunPlan, body: Frame) -> Json:
    values = {}
    for key, read, value_type, needs in plan.custom_outputs:
        value = cast(read(body.scope), value_type) if needs is None or needs in body.finished else MISSING
        if value is not MISSING:
            values[key] = value
    return values


class LoopRuns:
    def start(self, frame: Frame, node: Node) -> Visit:
        plan: LoopRunPlan = node.plan
        if plan.conditional and not plan.has_break:
            raise NodeError(NEEDS_BREAK)
        items = [] if plan.conditional else read_items(frame, node, TOO_MANY)
        outcome = Visit(frame.request.new_id())
        return self.go_on(frame.body(node, frame.scope.isolated(node)), node, items, outcome)

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        engine = frame.request.engine
        started = engine.clock()
        body, outcome = frame.body(node, frame.scope.isolated(node)), Visit(pause["row"])
        engine.seams.levels.restore_body(body, pause["bodies"][0])
        engine.seams.levels.resume(body)
        if self.end_iteration(body, node, pause["items"], outcome, engine.clock() - started):
            return outcome
        return self.go_on(body, node, pause["items"], outcome)

    def go_on(self, body: Frame, node: Node, items: list[Any], outcome: Visit) -> Visit:
        """Run the iterations after `body.iteration`, each from a clean start."""
        plan: LoopRunPlan = node.plan
        request, clock = body.request, body.request.engine.clock
        last = request.engine.limits.iterations if plan.conditional else len(items)
        for iteration in range(body.iteration + 1, last + 1):
            started = clock()
            body.restart(iteration, request.new_id(), start_outputs(plan, items, iteration))
            drain(body, plan.start)
            if self.end_iteration(body, node, items, outcome, clock() - started):
                return outcome
        if plan.conditional:
            outcome.error = TOO_MANY
        return outcome

    def end_iteration(self, body: Frame, node: Node, items: list[Any], outcome: Visit, seconds: float) -> bool:
        """Account for an iteration that has ended or paused. True if no other follows in this request."""
        assert outcome.row is not None
        outcome.points += body.points
        if body.paused and not body.request.halted:
            record_iteration(body, outcome.row, seconds, None, None)
            outcome.pause, outcome.result = self.save(body, node, items, outcome.row), None
            return True
        fields = {"loopInputValue": items[body.iteration - 1]} if items else {}
        if node.plan.custom_outputs:
            outcome.result = fields["loopOutputValue"] = custom_outputs(node.plan, body)
        record_iteration(body, outcome.row, seconds, body.error, fields)
        if body.error is not None:
            outcome.error = body.error
            return True
        body.scope.commit()
        return body.stop

    def save(self, body: Frame, node: Node, items: list[Any], row: int) -> ContainerPause:
        saved = body.request.engine.seams.levels.save_body(body)
        return {"type": "loopRunInteractive", "node": node.id, "row": row, "bodies": [saved], "items": items}
