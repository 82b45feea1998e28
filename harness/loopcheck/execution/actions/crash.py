"""The process dies while it handles an answer, and a new engine recovers from what was stored."""

from collections.abc import Iterator, Sequence

from loopcheck.contract.adapter import Session
from loopcheck.contract.messages import Outcome, Pending
from loopcheck.contract.requests import Delivery, Request
from loopcheck.errors import EngineCrash, ProcessDied
from loopcheck.execution.actions.answer import request_again
from loopcheck.execution.history import Turn
from loopcheck.execution.human import Human
from loopcheck.execution.stage import Stage, deliver
from loopcheck_strategies.actions import (
    CrashRequest,
)
from loopcheck_strategies.capabilities import Feature


def perform(action: CrashRequest, request: Request, stage: Stage, human: Human) -> Iterator[Turn]:
    if not _can_tell_a_lost_answer(request, human):
        yield stage.send(human, request)
        return

    def dying(session: Session, run: str) -> Outcome:
        stage.saboteur.arm(action)
        try:
            outcome = deliver(request, session, run)
        except (EngineCrash, ProcessDied):
            if not stage.saboteur.struck:
                raise
        # Whatever a dead process says reaches nobody.
        return Outcome("failed", error="the process died") if stage.saboteur.struck else outcome

    request.action = action
    outcome = stage.call(human, request, dying)
    if not stage.saboteur.struck:
        stage.saboteur.arm(None)
        yield stage.record(human, Turn(request, [], outcome))
        return
    stage.record(human, Turn(request, [], outcome, stage.saboteur.struck))
    # No other run gets a turn before the dead session is replaced.
    human.wants_restore = stage.performer.may_repeat = True
    yield stage.send(human, Request(human.run, action=action, sequel=True), lambda session, run: session.recover(run))
    if lost := asked_again(request.deliveries, human.pending, human.features):
        human.take_back([sent for sent, _ in lost])
        yield stage.send(human, request_again(request, [ask for _, ask in lost], human))


def asked_again(
    deliveries: Sequence[Delivery], pending: Sequence[Pending], features: frozenset[Feature]
) -> list[tuple[Delivery, Pending]]:
    """The answers of the dead request whose asks are open again after the recovery."""
    listed = {(ask.step, ask.lane): ask for ask in pending}
    pairs = ((sent, listed.get((sent.step, sent.lane))) for sent in deliveries)
    return [(sent, ask) for sent, ask in pairs if ask and (ask.id == sent.id or "resend" not in features)]


def _can_tell_a_lost_answer(request: Request, human: Human) -> bool:
    """Without ids that are never reused, an ask that is open again looks just like its next iteration."""
    answered = {(sent.step, sent.lane) for sent in request.deliveries}
    return "resend" in human.features or all((ask.step.id, ask.lane) not in answered for ask in human.due_asks())
