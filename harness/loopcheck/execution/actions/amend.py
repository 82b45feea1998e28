"""A variable is set from outside, just before an ask is answered."""

from collections.abc import Iterator, Sequence
from functools import partial

from loopcheck.contract.adapter import Session
from loopcheck.contract.messages import Outcome
from loopcheck.contract.requests import Request
from loopcheck.execution.history import Turn
from loopcheck.execution.human import Human
from loopcheck.execution.stage import Stage
from loopcheck_strategies.actions import (
    AmendVariable,
)
from loopcheck_strategies.values import copied


def perform(amendments: Sequence[AmendVariable], stage: Stage, human: Human) -> Iterator[Turn]:
    for action in amendments:
        if any(ask.step == action.ask for ask in human.pending):
            turn = stage.send(human, Request(human.run, action=action), partial(_amend, action))
            human.wants_restore = turn.request.cold  # so that an amendment which was not stored shows
            yield turn


def _amend(action: AmendVariable, session: Session, run: str) -> Outcome:
    return session.amend(run, action.variable, copied(action.value))
