"""Faults in how asks are listed and answers reach them."""

from collections.abc import Mapping

from ..errors import AnswerError
from ..frame import Frame, Visit
from ..host import Ask
from ..pausing.asks import Asks, read_form
from ..pausing.chat_layer import ChatLayer
from ..pausing.levels import Levels
from ..pausing.snapshot import AskPause, Level, Pause, State
from ..program import CALL_KINDS, Node, Program
from .registry import fault
from .tools import is_body_of, loose, notes


@fault("stale-answer-reused", "asked-once", "stale-answer-reuse")
class StaleAnswerReused(Asks):
    """An answer stays on its node, so the node's next visit in that request answers itself."""

    def resume(self, frame: Frame, node: Node, pause: AskPause) -> Visit:
        notes(frame.request)[StaleAnswerReused, node] = frame.request.answers.get(pause["id"])
        return super().resume(frame, node, pause)

    def start(self, frame: Frame, node: Node) -> Visit:
        text = notes(frame.request).pop((StaleAnswerReused, node), None)
        return super().start(frame, node) if text is None else self.accept(node, frame.request.new_id(), text)


@fault("resume-flag-leaks", "asked-once", "resume-flag-leak")
class ResumeFlagLeaks(Asks):
    """The level still counts as resuming after the answer, so its next ask of that kind takes the message too."""

    def resume(self, frame: Frame, node: Node, pause: AskPause) -> Visit:
        text = frame.request.answers.get(pause["id"])
        notes(frame.request)[ResumeFlagLeaks, node.kind, frame.row, frame.iteration] = text
        return super().resume(frame, node, pause)

    def start(self, frame: Frame, node: Node) -> Visit:
        text = notes(frame.request).pop((ResumeFlagLeaks, node.kind, frame.row, frame.iteration), None)
        return super().start(frame, node) if text is None else self.accept(node, frame.request.new_id(), text)


@fault("falsy-answer-ignored", "asked-once", "falsy-answer")
class FalsyAnswerIgnored(Asks):
    """A form is refused as empty unless some field is truthy."""

    def resume(self, frame: Frame, node: Node, pause: AskPause) -> Visit:
        if node.kind == "formInput" and not any(read_form(frame.request.answers.get(pause["id"], "")).values()):
            raise AnswerError("the form has no answer")
        return super().resume(frame, node, pause)


@fault("ask-id-per-node", "honest-pending", "ask-id-fault")
class AskIdPerNode(Asks):
    """An ask's id is its node's, so every visit to the node shares it."""

    def raise_ask(self, frame: Frame, node: Node) -> AskPause:
        return {**super().raise_ask(frame, node), "id": f"ask-{node.id}"}


@fault("ask-id-regenerated", "honest-pending", "ask-id-fault")
class AskIdRegenerated(Levels):
    """An ask that stays open while its neighbour is answered gets a new id."""

    def answered(self, frame: Frame) -> list[Pause]:
        answered = super().answered(frame)
        for node_id, pause in frame.paused.items():
            if "bodies" not in pause and pause not in answered:
                frame.paused[node_id] = {**pause, "id": f"ask-{frame.request.new_id()}"}
        return answered


@fault("answer-goes-to-first-ask", "asked-once", "misrouted-answer")
class AnswerGoesToFirstAsk(ChatLayer):
    """An answer's id is checked, but the answer goes to the first pending ask."""

    def address_by_id(self, asks: list[Ask], answers: Mapping[str, str]) -> Mapping[str, str]:
        answers = super().address_by_id(asks, answers)
        return self.address_bare(asks, *answers.values()) if len(answers) == 1 else answers


@fault("batch-answers-swapped", "asked-once", "misrouted-answer")
class BatchAnswersSwapped(ChatLayer):
    """The answers to the forms of a batch are taken off a stack, so they arrive in reverse."""

    def address_by_id(self, asks: list[Ask], answers: Mapping[str, str]) -> Mapping[str, str]:
        answers = super().address_by_id(asks, answers)
        forms = [ask.id for ask in asks if ask.kind == "userInput" and ask.id in answers]
        return {**answers, **{ask_id: answers[other] for ask_id, other in zip(forms, reversed(forms), strict=True)}}


@fault("batch-keeps-last-answer", "honest-pending", "overlapping-resume-lost")
class BatchKeepsLastAnswer(ChatLayer):
    """Answers that arrive together overwrite each other."""

    def address_by_id(self, asks: list[Ask], answers: Mapping[str, str]) -> Mapping[str, str]:
        return dict(list(super().address_by_id(asks, answers).items())[-1:])


@fault("duplicate-answer-accepted", "answer-once", "resume-accepted-twice")
class DuplicateAnswerAccepted(ChatLayer):
    """An answer to an ask that is no longer open goes to the ask that is open now."""

    def address_by_id(self, asks: list[Ask], answers: Mapping[str, str]) -> Mapping[str, str]:
        open_ids = {ask.id for ask in asks}
        redirected = {key if key in open_ids or not asks else asks[0].id: text for key, text in answers.items()}
        return super().address_by_id(asks, redirected)


@fault("late-answer-starts-run", "answer-once", "resume-accepted-twice")
class LateAnswerStartsRun(ChatLayer):
    """An answer that arrives after the run has ended starts it again."""

    def address_by_id(self, asks: list[Ask], answers: Mapping[str, str]) -> Mapping[str, str]:
        return super().address_by_id(asks, answers) if asks else {}


@fault("answered-ask-reissued", "honest-pending", "answered-ask-reissued")
class AnsweredAskReissued(Levels):
    """A child app that pauses again lists its restored ask too, though that has been answered."""

    def resume_node(self, frame: Frame, node: Node, pause: Pause) -> None:
        if "bodies" not in pause and is_body_of(frame, *CALL_KINDS):
            notes(frame.request)[AnsweredAskReissued, frame.row] = (node.id, pause)
        super().resume_node(frame, node, pause)

    def save(self, frame: Frame) -> Level:
        level = super().save(frame)
        node_id, answered = notes(frame.request).get((AnsweredAskReissued, frame.row), (None, None))
        return {**level, "paused": [*level["paused"], answered]} if answered and node_id not in frame.paused else level


@fault("pending-lists-newest-only", "honest-pending", "pending-view-wrong")
class PendingListsNewestOnly(ChatLayer):
    """The list of pending asks comes from the last request's events, which hides those raised earlier."""

    def conclude(self, frame: Frame, state: State) -> State:
        concluded = super().conclude(frame, state)
        loose(concluded)["older"] = [ask.id for ask in super().pending(frame.request.engine.program, state)]
        return concluded

    def pending(self, program: Program, state: State) -> list[Ask]:
        asks = super().pending(program, state)
        return [ask for ask in asks if ask.id not in loose(state).get("older", ())] or asks
