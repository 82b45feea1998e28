"""Faults in the record, the replies, the points and the time."""

from collections.abc import Mapping
from typing import Any

from ..frame import Frame, Visit
from ..pausing.asks import Asks
from ..pausing.calls import Calls
from ..pausing.chat_layer import ChatLayer
from ..pausing.levels import Levels
from ..pausing.loop_run import LoopRuns
from ..pausing.snapshot import AskPause, ContainerPause, Level, Pause, State
from ..program import Node
from ..rows import split
from .registry import fault
from .tools import add_to_last_row, loose, notes


@fault("paused-iteration-unrecorded", "complete-detail-tree", "trace-incomplete")
class PausedIterationUnrecorded(LoopRuns):
    """The part of an iteration before the pause is left out of the record."""

    def save(self, body: Frame, node: Node, items: list[Any], row: int) -> ContainerPause:
        inside, kept = {body.row}, []
        for each in reversed(list(split(body.request.record))):
            if each[1] not in inside:
                kept.append(each)
            elif each[0] is not None:
                inside.add(each[0])
        body.request.record[:] = [cell for each in reversed(kept) for cell in each]
        return super().save(body, node, items, row)


@fault("cumulative-wrapper", "no-double-count", "usage-miscounted")
class CumulativeWrapper(LoopRuns):
    """The resumed iteration's row holds totals, not increments."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        notes(frame.request)[CumulativeWrapper, pause["bodies"][0]["row"]] = loose(pause).get("spent", (0, 0))
        return super().resume(frame, node, pause)

    def end_iteration(self, body: Frame, node: Node, items: list[Any], outcome: Visit, seconds: float) -> bool:
        earlier_seconds, earlier_points = notes(body.request).get((CumulativeWrapper, body.row), (0, 0))
        ended = super().end_iteration(body, node, items, outcome, seconds)
        add_to_last_row(body, seconds=earlier_seconds, points=earlier_points)
        if outcome.pause:
            loose(outcome.pause)["spent"] = [earlier_seconds + seconds, earlier_points + body.points]
        return ended


@fault("answer-unrecorded", "complete-detail-tree", "trace-incomplete")
class AnswerUnrecorded(Asks):
    """A select writes no row when it pauses, and none when it is answered either."""

    def resume(self, frame: Frame, node: Node, pause: AskPause) -> Visit:
        outcome = super().resume(frame, node, pause)
        if node.kind == "userSelect":
            outcome.row = None
        return outcome


@fault("final-replies-lost", "no-double-count", "reply-lost")
class FinalRepliesLost(ChatLayer):
    """A resumed run sends its replies only with its next pause, so those after the last answer are lost."""

    def resume(self, frame: Frame, state: State, snapshot: Level, requested: Mapping[str, Any]) -> None:
        super().resume(frame, state, snapshot, requested)
        if not frame.paused:
            frame.request.replies.clear()


@fault("waiting-time-counted", "no-double-count", "usage-miscounted")
class WaitingTimeCounted(Levels):
    """A container's time runs on while it waits for the human."""

    def park(self, frame: Frame, node: Node, pause: Pause) -> None:
        loose(pause)["since"] = frame.request.engine.clock()
        super().park(frame, node, pause)

    def resume_node(self, frame: Frame, node: Node, pause: Pause) -> None:
        now = frame.request.engine.clock()
        waited, written = now - loose(pause).get("since", now), len(frame.request.record)
        super().resume_node(frame, node, pause)
        if "bodies" in pause and len(frame.request.record) > written:
            add_to_last_row(frame, seconds=waited)


@fault("paused-child-unbilled", "no-double-count", "usage-miscounted")
class PausedChildUnbilled(Calls):
    """A child app reports its points only when it ends, so those spent before a pause are dropped."""

    def end(self, child: Frame, node: Node, earlier_text: str, first_reply: int) -> Visit:
        outcome = super().end(child, node, earlier_text, first_reply)
        if outcome.pause:
            outcome.points = 0
        return outcome


@fault("nested-repause-billed-twice", "no-double-count", "usage-miscounted")
class NestedRepauseBilledTwice(LoopRuns):
    """A nested loop that pauses again within one iteration adds that request's points twice."""

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        outcome, saved = super().resume(frame, node, pause), pause["bodies"][0]
        again = outcome.pause and "bodies" in outcome.pause and outcome.pause["bodies"][0]["row"] == saved["row"]
        if again and frame.parent:
            outcome.points *= 2
        return outcome
