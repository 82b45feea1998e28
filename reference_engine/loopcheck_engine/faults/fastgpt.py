"""The eight ways in which a pause changes a run in FastGPT 4.16.0."""

from typing import Any

from ..frame import Frame, Visit
from ..pausing.asks import Asks
from ..pausing.calls import Calls
from ..pausing.iterations import read_items
from ..pausing.levels import Levels, restore_changes
from ..pausing.loop_run import TOO_MANY, LoopRuns
from ..pausing.old_loop import OldLoops
from ..pausing.snapshot import AskPause, ContainerPause, Pause, wrap
from ..program import Json, Node
from ..values import truthy
from ..variables import initial_variables
from .registry import fault
from .tools import activate_edges, notes, place, with_body


@fault("falsy-outputs-dropped", "variable-preserved", "value-changed-by-snapshot")
class FalsyOutputsDropped(Levels):
    """Outputs are saved only if truthy, losing 0, "", false and null."""

    def save_outputs(self, frame: Frame) -> Json:
        return {slot: value for slot, value in super().save_outputs(frame).items() if truthy(value)}


@fault("parallel-ask-dropped", "asked-once", "ask-skipped")
class ParallelAskDropped(Levels):
    """A level has one slot for a pause, so the later of two parallel asks overwrites the earlier."""

    def park(self, frame: Frame, node: Node, pause: Pause) -> None:
        for earlier in frame.paused.keys() - {node.id}:
            del frame.paused[earlier]
            activate_edges(frame, frame.workflow.nodes[earlier])
        super().park(frame, node, pause)


@fault("join-before-answer", "asked-once", "premature-completion")
class JoinBeforeAnswer(Levels):
    """The edges out of a paused node are already active, so a join can run before the answer."""

    def park(self, frame: Frame, node: Node, pause: Pause) -> None:
        activate_edges(frame, node)
        super().park(frame, node, pause)


def _with_items_reread(frame: Frame, node: Node, pause: ContainerPause) -> ContainerPause | None:
    """None if the array no longer reaches the paused iteration."""
    saved = pause["bodies"][0]
    view = frame.body(node, frame.scope.isolated(node))
    restore_changes(view.scope, saved["changes"])
    items = read_items(view, node, TOO_MANY)
    return {**pause, "items": items} if saved["iteration"] <= len(items) else None


class OldLoopArrayReread(OldLoops):
    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        if reread := _with_items_reread(frame, node, pause):
            return super().resume(frame, node, reread)
        return Visit(pause["row"], result={"loopArray": pause["results"]})


@fault("input-array-reread", "no-restart", "wrong-input-on-reentry", OldLoopArrayReread)
class InputArrayReread(LoopRuns):
    """A resumed loop reads its array again, though the body may have changed it."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        reread = pause if node.plan.conditional else _with_items_reread(frame, node, pause)
        return super().resume(frame, node, reread) if reread else Visit(pause["row"])


@fault("stale-resume-state", "asked-once", "resume-flag-leak")
class StaleResumeState(LoopRuns):
    """A back edge that re-enters a loop in the request that resumed it replays the old snapshot."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        notes(frame.request)[StaleResumeState, place(frame, node)] = pause
        return super().resume(frame, node, pause)

    def start(self, frame: Frame, node: Node) -> Visit:
        pause = notes(frame.request).get((StaleResumeState, place(frame, node)))
        return self.resume(frame, node, pause) if pause else super().start(frame, node)


@fault("detail-row-id-reused", "complete-detail-tree", "trace-incomplete")
class DetailRowIdReused(Asks):
    """An ask revisited through a back edge reuses its row id, so its visits fold into one row."""

    def resume(self, frame: Frame, node: Node, pause: AskPause) -> Visit:
        notes(frame.request)[DetailRowIdReused, place(frame, node)] = pause["row"]
        return super().resume(frame, node, pause)

    def raise_ask(self, frame: Frame, node: Node) -> AskPause:
        pause = super().raise_ask(frame, node)
        return {**pause, "row": notes(frame.request).get((DetailRowIdReused, place(frame, node)), pause["row"])}


@fault("pause-commits-state", "variable-preserved", "loop-state-lost")
class PauseCommitsState(LoopRuns):
    """A pause commits the iteration's writes, so a later failure cannot take them back."""

    def save(self, body: Frame, node: Node, items: list[Any], row: int) -> ContainerPause:
        body.scope.commit()
        return super().save(body, node, items, row)


@fault("child-state-lost", "variable-preserved", "child-restart")
class ChildStateLost(Calls):
    """A child app's variables reset at each resume, and its answerText holds only the last request's text."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        app = frame.request.engine.program.apps[node.app_id]
        variables = wrap(initial_variables(app, {}, node.plan.arguments(frame.scope)))
        fresh = with_body(pause, changes={"variables": variables, "outputs": {}})
        return super().resume(frame, node, {**fresh, "text": ""})
