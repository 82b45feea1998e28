"""Faults in the values that cross a pause."""

from collections.abc import Mapping
from typing import Any

from ..frame import Frame, Visit
from ..pausing.calls import Calls, child_frame
from ..pausing.levels import Levels
from ..pausing.parallel_run import ParallelRuns
from ..pausing.snapshot import Body, ContainerPause, Summary
from ..program import CALL_KINDS, Json, Node
from .registry import fault
from .tools import is_body_of, notes, with_body


@fault("inner-outputs-lost", "variable-preserved", "loop-state-lost")
class InnerOutputsLost(Levels):
    """Only the outer snapshot is restored: the loop's item and index go missing."""

    def restore_outputs(self, frame: Frame, outputs: Mapping[str, Any]) -> None:
        over_an_array = frame.node and is_body_of(frame, "loopRun") and not frame.node.plan.conditional
        super().restore_outputs(frame, {} if over_an_array else outputs)


@fault("pending-summary-overwritten", "variable-preserved", "loop-state-lost")
class PendingSummaryOverwritten(Levels):
    """A second pause in one iteration forgets what ran before the first."""

    def restore_summary(self, body: Frame, summary: Summary) -> None:
        notes(body.request)[PendingSummaryOverwritten, body.row, body.iteration] = summary["finished"]
        super().restore_summary(body, summary)

    def summarise(self, body: Frame) -> Summary:
        earlier = notes(body.request).get((PendingSummaryOverwritten, body.row, body.iteration), ())
        summary = super().summarise(body)
        return {**summary, "finished": [node_id for node_id in summary["finished"] if node_id not in earlier]}


@fault("iteration-writes-lost", "variable-preserved", "loop-state-lost")
class IterationWritesLost(Levels):
    """Variables that an iteration wrote before its pause are neither committed nor saved."""

    def save_body(self, body: Frame) -> Body:
        saved = super().save_body(body)
        return {**saved, "changes": {**saved["changes"], "variables": {}}} if is_body_of(body, "loopRun") else saved


@fault("answer-replaces-input", "variable-preserved", "wrong-input-on-reentry")
class AnswerReplacesInput(Levels):
    """A child app is re-entered with the answer in place of its first input."""

    def restore_body(self, body: Frame, saved: Body) -> None:
        super().restore_body(body, saved)
        slots = list(body.workflow.entries[0].slots.values())
        if is_body_of(body, *CALL_KINDS) and slots:
            body.scope.outputs[slots[0]] = "\n".join(body.request.answers.values())


@fault("child-result-stale", "variable-preserved", "child-result-stale")
class ChildResultStale(Calls):
    """A plugin's result is read from the state that it had when it paused."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        outcome, stale = super().resume(frame, node, pause), child_frame(frame, node)
        output = next((each for each in stale.workflow.nodes.values() if each.kind == "pluginOutput"), None)
        if outcome.result and output and output.step:
            frame.request.engine.seams.levels.restore_body(stale, pause["bodies"][0])
            output.step(stale)
            outcome.result = stale.result[0]
        return outcome


def _with_outputs(body: Body, outputs: Json) -> Body:
    return {**body, "level": {**body["level"], "outputs": outputs}}


@fault("sibling-item-wiped", "variable-preserved", "sibling-state-wiped")
class SiblingItemWiped(ParallelRuns):
    """Saving after one concurrent item was answered clears the outputs of those still paused."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        outcome = super().resume(frame, node, pause)
        if outcome.pause and "bodies" in outcome.pause:
            kept = [self._wiped(node, body) if body in pause["bodies"] else body for body in outcome.pause["bodies"]]
            outcome.pause = {**outcome.pause, "bodies": kept}
        return outcome

    def _wiped(self, node: Node, body: Body) -> Body:
        given = node.plan.start.slots.values()
        return _with_outputs(body, {slot: value for slot, value in body["level"]["outputs"].items() if slot in given})


@fault("items-share-outputs", "run-isolation", "sibling-state-wiped")
class ItemsShareOutputs(ParallelRuns):
    """Paused concurrent items save their service nodes' results under the same keys, so the last item's win."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        cached = {slot for child in node.children if child.is_service for slot in child.slots.values()}
        shared = {slot: value for slot, value in pause["bodies"][-1]["level"]["outputs"].items() if slot in cached}
        mixed = [_with_outputs(body, body["level"]["outputs"] | shared) for body in pause["bodies"]]
        return super().resume(frame, node, {**pause, "bodies": mixed})


@fault("results-in-answer-order", "variable-preserved", "misrouted-answer")
class ResultsInAnswerOrder(ParallelRuns):
    """The results of concurrent items are collected in the order of their answers, not of the items."""

    def go_on(self, frame: Frame, node: Node, progress: ContainerPause, outcome: Visit, committed: int) -> Visit:
        if not progress["bodies"]:
            ended = progress["ended"]
            ended[:] = [{**item, "iteration": position} for position, item in enumerate(ended, 1)]
        return super().go_on(frame, node, progress, outcome, committed)


@fault("outer-index-zero-lost", "variable-preserved", "loop-state-lost")
class OuterIndexZeroLost(Levels):
    """When a nested loop pauses a second time, the outer loop's index is saved again only if it is not 0."""

    def restore_body(self, body: Frame, saved: Body) -> None:
        notes(body.request)[OuterIndexZeroLost, saved["row"]] = True
        super().restore_body(body, saved)

    def save_outputs(self, frame: Frame) -> Json:
        outputs = super().save_outputs(frame)
        start = frame.node.start if frame.node else None
        resumed = (OuterIndexZeroLost, frame.row) in notes(frame.request)
        if start and resumed and any("items" in pause for pause in frame.paused.values()):
            index = start.slots.get("currentIndex")
            return {slot: value for slot, value in outputs.items() if slot != index or value}
        return outputs


@fault("looped-child-forgets-answer", "variable-preserved", "child-result-stale")
class LoopedChildForgetsAnswer(Calls):
    """Inside a loop, a child app that pauses again keeps the outputs of its first snapshot."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        outcome = super().resume(frame, node, pause)
        if frame.iteration and outcome.pause and "bodies" in outcome.pause:
            body = _with_outputs(outcome.pause["bodies"][0], pause["bodies"][0]["level"]["outputs"])
            outcome.pause = with_body(outcome.pause, level=body["level"])
        return outcome
