"""Saves one level of a run, and restores and resumes it."""

from collections.abc import Container, Mapping
from typing import Any

from ..errors import NodeError
from ..frame import RUN_COST, Frame, ValueScope, Visit
from ..program import Json, Node
from ..scheduler import drain, settle
from .snapshot import Body, Changes, Level, Pause, Summary, unwrap, wrap


def holds_answer(pause: Pause, answers: Container[str]) -> bool:
    if "bodies" not in pause:
        return pause["id"] in answers
    return any(body_holds_answer(body, answers) for body in pause["bodies"])


def body_holds_answer(body: Body, answers: Container[str]) -> bool:
    return any(holds_answer(pause, answers) for pause in body["level"]["paused"])


def save_changes(scope: ValueScope) -> Changes:
    variables, outputs = scope.changed_variables, scope.changed_outputs
    return {"variables": wrap(variables) if variables else {}, "outputs": wrap(outputs) if outputs else {}}


def restore_changes(scope: ValueScope, changes: Changes) -> None:
    """`scope` is a new one, with no changes of its own."""
    if changes["variables"]:
        scope.changed_variables = unwrap(changes["variables"])
        scope.variables.update(scope.changed_variables)
    if changes["outputs"]:
        scope.changed_outputs = unwrap(changes["outputs"])


class Levels:
    def park(self, frame: Frame, node: Node, pause: Pause) -> None:
        """The edges out of a paused node stay waiting, so no join can run ahead of it."""
        frame.paused[node.id] = pause

    def save(self, frame: Frame) -> Level:
        return {
            "paused": [*frame.paused.values()],
            "edges": frame.edges,
            "skips": {node.id: sorted(passed) for node, passed in frame.skips.items()} if frame.skips else {},
            "outputs": {} if frame.shares_scope else self.save_outputs(frame),
        }

    def save_outputs(self, frame: Frame) -> Json:
        return frame.scope.outputs

    def restore(self, frame: Frame, level: Level) -> None:
        for pause in level["paused"]:
            frame.paused[pause["node"]] = pause
        if level["edges"]:
            frame.edges = {target: arrived.copy() for target, arrived in level["edges"].items()}
        if level["skips"]:
            nodes = frame.workflow.nodes
            frame.skips = {nodes[node_id]: frozenset(passed) for node_id, passed in level["skips"].items()}
        self.restore_outputs(frame, level["outputs"])

    def restore_outputs(self, frame: Frame, outputs: Mapping[str, Any]) -> None:
        frame.scope.outputs |= outputs

    def resume(self, frame: Frame) -> None:
        """Go on from each paused node that an answer is for. The others stay as they were saved."""
        request = frame.request
        for pause in self.answered(frame):
            self.resume_node(frame, frame.workflow.nodes[pause["node"]], pause)
            if request.halted:
                return
        if frame.queue or frame.skips:
            drain(frame)

    def answered(self, frame: Frame) -> list[Pause]:
        pauses = [*frame.paused.values()]
        if len(pauses) == 1:
            # Only a level that holds an answer is resumed, so there is nothing to search for.
            return pauses
        return [pause for pause in pauses if holds_answer(pause, frame.request.answers)]

    def resume_node(self, frame: Frame, node: Node, pause: Pause) -> None:
        engine = frame.request.engine
        started = engine.clock()
        frame.budget -= RUN_COST
        try:
            outcome = engine.seams.handlers[node.kind].resume(frame, node, pause)
        except NodeError as error:
            outcome = Visit(pause["row"], error.points, error=error.message)
        settle(frame, node, outcome, started)
        if node.id in frame.edges and True in frame.edges[node.id].values():
            # An edge arrived while the node was paused, and had to wait for it.
            frame.queue.append(node)

    def save_body(self, body: Frame) -> Body:
        assert body.row is not None
        return {
            "iteration": body.iteration,
            "attempt": body.attempt,
            "row": body.row,
            "level": self.save(body),
            "changes": {"variables": {}, "outputs": {}} if body.shares_scope else save_changes(body.scope),
            "summary": self.summarise(body),
        }

    def summarise(self, body: Frame) -> Summary:
        return {"finished": sorted(body.finished), "error": body.error, "stop": body.stop, "result": body.result}

    def restore_body(self, body: Frame, saved: Body) -> None:
        body.iteration, body.attempt, body.row = saved["iteration"], saved["attempt"], saved["row"]
        self.restore(body, saved["level"])
        if not body.shares_scope:
            restore_changes(body.scope, saved["changes"])
        if "summary" in saved:
            self.restore_summary(body, saved["summary"])

    def restore_summary(self, body: Frame, summary: Summary) -> None:
        body.finished.update(summary["finished"])
        body.error, body.stop, body.result = summary["error"], summary["stop"], summary["result"]
