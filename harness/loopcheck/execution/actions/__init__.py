"""Turns each action of a script into requests. Each kind of action has a module here, and a law in `invariants`."""

from collections.abc import Iterator
from typing import assert_never

from loopcheck.contract.requests import Request
from loopcheck.execution.actions import answer, stray
from loopcheck.execution.human import Human
from loopcheck_strategies.actions import AnswerAsk, RestoreEngine, SendStray, move
from loopcheck_strategies.case import Script


def conversation(human: Human, script: Script) -> Iterator[Request]:
    """One run's requests. It goes on past a wrong ask, to show whether steps repeat, but not for ever."""
    yield Request(human.run)
    moves = script.moves or (move(),)
    for pause in range(2 * len(human.expected.asks) + 3):
        if not human.pending:
            return
        actions, cold = moves[pause % len(moves)], False
        for action in actions:
            match action:
                case RestoreEngine():
                    request, cold = None, True
                case AnswerAsk():
                    request = answer.request_for(action, human)
                case SendStray():
                    request = stray.request_for(action, actions, human)
                case _:
                    assert_never(action)
            if request:
                request.cold, cold = cold, False
                yield request
