"""Faults in where a run goes on after a pause."""

from collections.abc import Mapping
from typing import Any

from ..frame import Frame, RequestState, Visit
from ..pausing.calls import Calls
from ..pausing.chat_layer import ChatLayer
from ..pausing.levels import Levels
from ..pausing.loop_run import LoopRuns
from ..pausing.snapshot import ContainerPause, Level, Pause, State
from ..program import ASK_KINDS, Node
from ..scheduler import drain
from .registry import fault
from .tools import is_body_of, notes


@fault("unrecognised-loop-pause", "no-restart", "whole-run-restart")
class UnrecognisedLoopPause(ChatLayer):
    """The chat layer does not know the loop's pause type, so the answer starts a new run."""

    def find_pause(self, state: State) -> Level | None:
        snapshot = super().find_pause(state)
        if snapshot and any(pause["type"] == "loopRunInteractive" for pause in snapshot["paused"]):
            return None
        return snapshot


@fault("loop-start-rerun", "no-restart", "finished-step-rerun")
class LoopStartRerun(Levels):
    """The resumed iteration enters at the loop start again."""

    def resume(self, frame: Frame) -> None:
        if frame.node and is_body_of(frame, "loopRun"):
            drain(frame, frame.node.start)
            for node_id in frame.paused:
                frame.edges.pop(node_id, None)
        super().resume(frame)


@fault("child-restarted", "no-restart", "child-restart")
class ChildRestarted(Calls):
    """The parent keeps its position, but the child app starts from its top."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        return self.start(frame, node)


@fault("step-before-ask-rerun", "no-restart", "finished-step-rerun")
class StepBeforeAskRerun(Levels):
    """The saved position is one step early, so a service node just before the ask runs again."""

    def resume_node(self, frame: Frame, node: Node, pause: Pause) -> None:
        if node.kind in ASK_KINDS and len(node.sources) == 1:
            (before,) = node.sources.values()
            if before.is_service and before.successor is node:
                drain(frame, before)
                frame.edges.pop(node.id, None)
        super().resume_node(frame, node, pause)


@fault("loop-stops-after-resume", "asked-once", "loop-stops-after-resume")
class LoopStopsAfterResume(LoopRuns):
    """Once the resumed iteration has ended, the loop does not take its next item."""

    def go_on(self, body: Frame, node: Node, items: list[Any], outcome: Visit) -> Visit:
        return outcome if body.iteration and items else super().go_on(body, node, items, outcome)


@fault("skipped-branch-revived", "right-ending", "wrong-branch-after-resume")
class SkippedBranchRevived(Levels):
    """Every saved edge is restored as active, so the arm that was not taken runs too."""

    def restore(self, frame: Frame, level: Level) -> None:
        super().restore(frame, level)
        for arrived in frame.edges.values():
            arrived.update(dict.fromkeys(arrived, True))


@fault("skip-queue-lost", "right-ending", "join-state-lost")
class SkipQueueLost(Levels):
    """Pending skips are not saved, so the join after an if waits for the untaken arm for ever."""

    def save(self, frame: Frame) -> Level:
        return {**super().save(frame), "skips": {}}


@fault("skipped-ask-gates", "right-ending", "phantom-pause")
class SkippedAskGates(Levels):
    """An ask that is about to be skipped is restored as waiting, and holds up what follows though nobody sees it."""

    def restore(self, frame: Frame, level: Level) -> None:
        super().restore(frame, level)
        for node in [node for node in frame.skips if node.kind in ASK_KINDS]:
            del frame.skips[node]


@fault("first-answer-ends-level", "asked-once", "premature-completion")
class FirstAnswerEndsLevel(Levels):
    """One answer clears the pause of the whole level, with other asks still open."""

    def answered(self, frame: Frame) -> list[Pause]:
        answered = super().answered(frame)
        for pause in list(frame.paused.values()):
            if pause not in answered:
                del frame.paused[pause["node"]]
        return answered


@fault("nested-resume-not-delivered", "asked-once", "parent-never-woken")
class NestedResumeNotDelivered(Levels):
    """A pause rises through any number of containers, but a resume descends through only one."""

    def resume_node(self, frame: Frame, node: Node, pause: Pause) -> None:
        if frame.parent is None or node.kind in ASK_KINDS:
            super().resume_node(frame, node, pause)


@fault("plugin-pause-swallowed", "asked-once", "ask-skipped")
class PluginPauseSwallowed(Calls):
    """A plugin does not pass its pause up, so the caller goes on as if it had ended."""

    def end(self, child: Frame, node: Node, earlier_text: str, first_reply: int) -> Visit:
        if node.kind == "pluginModule":
            child.paused.clear()
        return super().end(child, node, earlier_text, first_reply)


@fault("pause-caught-as-error", "asked-once", "pause-treated-as-failure")
class PauseCaughtAsError(LoopRuns):
    """The pause travels as an exception, so a loop's error handler catches it."""

    def end_iteration(self, body: Frame, node: Node, items: list[Any], outcome: Visit, seconds: float) -> bool:
        if node.catches and body.paused:
            body.paused.clear()
            body.error = "waiting for input"
        return super().end_iteration(body, node, items, outcome, seconds)


@fault("pause-keyed-by-workflow", "run-isolation", "cross-run-leak")
class PauseKeyedByWorkflow(ChatLayer):
    """The engine also keeps the latest pause by workflow, and a new chat starts from it."""

    def run(self, request: RequestState, state: State, text: str, requested: Mapping[str, Any]) -> Frame:
        other = notes(request.engine).get(PauseKeyedByWorkflow)
        if other and other["snapshot"] and not state["serial"]:
            state, request.serial = other, other["serial"]
        return super().run(request, state, text, requested)

    def conclude(self, frame: Frame, state: State) -> State:
        state = notes(frame.request.engine)[PauseKeyedByWorkflow] = super().conclude(frame, state)
        return state
