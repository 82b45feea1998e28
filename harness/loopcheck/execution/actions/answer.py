"""The right answer to one open ask, or to all of them."""

from collections.abc import Sequence

from loopcheck.contract.messages import Pending
from loopcheck.contract.requests import Delivery, Request
from loopcheck.execution.human import Human
from loopcheck_strategies.actions import AnswerAsk


def request_for(action: AnswerAsk, human: Human) -> Request:
    alone = len(human.pending) == 1
    bare = "by-id" not in human.features or (action.send == "bare" and alone and not _may_hide_asks(human))
    deliveries: tuple[Delivery, ...] = tuple([human.answer(ask) for ask in human.choose(action)])
    human.answered.append(deliveries)
    return Request(human.run, deliveries, bare, action=action)


def _may_hide_asks(human: Human) -> bool:
    """Whether an engine that lists only some of its open asks could have several: a bare answer is then unfair."""
    return "pending-view" not in human.features and len(human.due_asks()) > 1


def request_again(first: Request, asks: Sequence[Pending], human: Human) -> Request:
    """The sequel that answers the asks whose answers were not taken."""
    deliveries = tuple([human.answer(ask) for ask in asks])
    human.answered.append(deliveries)
    return Request(human.run, deliveries, first.bare, action=first.action, sequel=True)
