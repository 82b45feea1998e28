"""Faults that leave a run's result right: in the order of its replies, and in what is shown while it is paused."""

from collections.abc import Mapping
from typing import Any

from ..frame import Frame, Visit
from ..host import Ask
from ..pausing.asks import Asks
from ..pausing.chat_layer import ChatLayer
from ..pausing.snapshot import AskPause, Level, State
from ..program import Node
from ..rows import Entry, RowLog, split
from .registry import fault
from .tools import bodies, notes


@fault("resumed-replies-reversed", "no-double-count", "reply-misplaced")
class ResumedRepliesReversed(ChatLayer):
    """A resumed request reads its replies back from the chat's history, which lists the newest first."""

    def resume(self, frame: Frame, state: State, snapshot: Level, requested: Mapping[str, Any]) -> None:
        super().resume(frame, state, snapshot, requested)
        frame.request.replies.reverse()


def _next_text(node: Node) -> str | None:
    after = node.successor
    text = after.inputs.get("text", {}).get("value") if after and after.kind == "answerNode" else None
    return text if isinstance(text, str) and "{{" not in text else None


class _DropsRepliesSentAhead(ChatLayer):
    def resume(self, frame: Frame, state: State, snapshot: Level, requested: Mapping[str, Any]) -> None:
        super().resume(frame, state, snapshot, requested)
        for text in notes(frame.request).get(ReplySentAhead, ()):
            if text in frame.request.replies:
                frame.request.replies.remove(text)


@fault("reply-sent-ahead", "no-double-count", "reply-misplaced", _DropsRepliesSentAhead)
class ReplySentAhead(Asks):
    """A fixed reply that follows an ask is streamed when the ask is raised, and not again after its answer."""

    def start(self, frame: Frame, node: Node) -> Visit:
        outcome = super().start(frame, node)
        if outcome.pause and (text := _next_text(node)):
            frame.request.replies.append(text)
        return outcome

    def resume(self, frame: Frame, node: Node, pause: AskPause) -> Visit:
        outcome = super().resume(frame, node, pause)
        if not outcome.pause and (text := _next_text(node)):
            notes(frame.request).setdefault(ReplySentAhead, []).append(text)
        return outcome


@fault("reader-shows-first-ask", "honest-pending", "pending-view-wrong")
class ReaderShowsFirstAsk(ChatLayer):
    """A request's result lists every open ask, but the chat itself shows only the first."""

    def shown_asks(self, asks: list[Ask]) -> list[Ask]:
        return asks[:1]


@fault("open-iteration-hidden", "complete-detail-tree", "trace-incomplete")
class OpenIterationHidden(ChatLayer):
    """The record shows the steps of an iteration only once that iteration has ended."""

    def detail(self, state: State, record: RowLog) -> list[Entry]:
        unfinished = {body["row"] for _, body in bodies(state["snapshot"])}
        return super().detail(state, [cell for row in split(record) if row[1] not in unfinished for cell in row])


@fault("paused-container-shown-free", "no-double-count", "usage-miscounted")
class PausedContainerShownFree(ChatLayer):
    """While a loop is paused, the record shows none of the points that it has used."""

    def detail(self, state: State, record: RowLog) -> list[Entry]:
        tree, paused = super().detail(state, record), {pause["node"] for pause, _ in bodies(state["snapshot"])}
        for entry in tree:
            if entry.node in paused:
                entry.points = 0
        return tree


@fault("reading-writes-rows", "no-double-count", "usage-miscounted")
class ReadingWritesRows(ChatLayer):
    """Reading the record of a paused chat writes the rows of its open iterations once more."""

    def detail(self, state: State, record: RowLog) -> list[Entry]:
        tree, unfinished = super().detail(state, record), {body["row"] for _, body in bodies(state["snapshot"])}
        record.extend([cell for row in split(record) if row[0] in unfinished for cell in row])
        return tree
