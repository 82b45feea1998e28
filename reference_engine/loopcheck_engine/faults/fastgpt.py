"""The ways in which a pause changes a run in FastGPT 4.16.0."""

from typing import Any

from ..frame import Frame, Visit
from ..pausing.asks import Asks
from ..pausing.calls import Calls
from ..pausing.iterations import read_items
from ..pausing.levels import Levels, restore_changes
from ..pausing.loop_run import TOO_MANY, LoopRuns
from ..pausing.old_loop import OldLoops
from ..pausing.snapshot import AskPause, ContainerPause, Level, Pause, wrap
from ..program import Json, Node
from ..values import MISSING, truthy
from ..variables import initial_variables
from .registry import fault
from .tools import activate_edges, notes, place, with_body


@fault("falsy-outputs-dropped", "variable-preserved", "value-changed-by-snapshot")
class FalsyOutputsDropped(Levels):
    """Outputs are saved only if truthy, losing 0, "", false and null."""

    def save_outputs(self, frame: Frame) -> Json:
        return {slot: value for slot, value in super().save_outputs(frame).items() if truthy(value)}


def _pauses_late(pause: Pause) -> bool:
    """How FastGPT's races come out when it is idle: a container takes longer than the plain nodes beside it."""
    return "bodies" in pause


@fault("parallel-ask-dropped", "asked-once", "ask-skipped")
class ParallelAskDropped(Levels):
    """A level has one slot for a pause, so the later of two parallel asks overwrites the earlier."""

    def park(self, frame: Frame, node: Node, pause: Pause) -> None:
        super().park(frame, node, pause)
        for earlier in sorted(frame.paused, key=lambda paused: _pauses_late(frame.paused[paused]))[:-1]:
            del frame.paused[earlier]
            activate_edges(frame, frame.workflow.nodes[earlier])


@fault("join-before-answer", "asked-once", "premature-completion")
class JoinBeforeAnswer(Levels):
    """The edges out of a paused ask are already active, so a join can run before the answer."""

    def park(self, frame: Frame, node: Node, pause: Pause) -> None:
        if not _pauses_late(pause):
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


class OldLoopStaleResumeState(OldLoops):
    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        visit = super().resume(frame, node, pause)
        if visit.result:  # FastGPT appends to the snapshot's own list of results.
            notes(frame.request)[StaleResumeState, place(frame, node)] = {**pause, "results": visit.result["loopArray"]}
        return visit

    def start(self, frame: Frame, node: Node) -> Visit:
        pause = notes(frame.request).get((StaleResumeState, place(frame, node)))
        return self.resume(frame, node, pause) if pause else super().start(frame, node)


@fault("stale-resume-state", "asked-once", "resume-flag-leak", OldLoopStaleResumeState)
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


@fault("loop-output-stale", "variable-preserved", "value-changed-by-snapshot")
class LoopOutputStale(LoopRuns):
    """A loop that pauses writes its outputs so far, which stay if the last iteration gives none."""

    def end_iteration(self, body: Frame, node: Node, items: list[Any], outcome: Visit, seconds: float) -> bool:
        if body.paused and body.parent and outcome.result:
            node.write(body.parent.scope.outputs, outcome.result)
        return super().end_iteration(body, node, items, outcome, seconds)


@fault("missing-variable-becomes-null", "variable-preserved", "value-changed-by-snapshot")
class MissingVariableBecomesNull(Levels):
    """A variable that was set from a missing value is stored as null."""

    def save(self, frame: Frame) -> Level:
        scope = frame.scope
        for key, value in scope.changed_variables.items():
            if value is MISSING:
                scope.variables[key] = scope.changed_variables[key] = None
        return super().save(frame)
