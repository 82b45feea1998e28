"""The right answer to one open ask, or to all of them."""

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
    if "pending-view" in human.features:
        return False
    expected = human.expected
    answered = {ask.order for place, count in human.counts.items() for ask in expected.by_place.get(place, ())[:count]}
    waiting: set[int] = set()
    open_asks = 0
    for occurrence in expected.occurrences:
        if not waiting.isdisjoint(occurrence.after):
            waiting.add(occurrence.order)
        elif occurrence.step.kind == "ask" and occurrence.order not in answered:
            waiting.add(occurrence.order)
            open_asks += 1
    return open_asks > 1
