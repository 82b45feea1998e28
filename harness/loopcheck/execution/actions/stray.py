"""An answer that nobody asked for: sent again, sent late, or sent bare while several asks are open."""

from typing import Final

from loopcheck.contract.messages import Pending
from loopcheck.contract.requests import Delivery, Request
from loopcheck.execution.human import Human
from loopcheck_strategies.actions import AnswerAsk, Move, SendStray

STRAY_ANSWER: Final = "stray answer"


def request_for(action: SendStray, move: Move, human: Human) -> Request | None:
    """None where the conversation gives no occasion for it."""

    def unwanted(ask: Pending | Delivery) -> tuple[Delivery]:
        return (Delivery(ask.step, ask.lane, human.any_answer(ask.step, STRAY_ANSWER), ask.id),)

    match action.how:
        case "ambiguous" if len(human.pending) > 1:
            answer = next(other for other in move if isinstance(other, AnswerAsk))
            return Request(human.run, unwanted(human.choose(answer)[0]), bare=True, action=action)
        case "repeat" if human.answered:
            return Request(human.run, human.answered[-1][:1], action=action)
        case "late" if human.answered:
            return Request(human.run, unwanted(human.answered[0][0]), action=action)
    return None
