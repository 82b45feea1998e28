"""A step fails once while an answer is handled, and the run is continued."""

from collections.abc import Iterator

from loopcheck.contract.adapter import Session
from loopcheck.contract.messages import Outcome
from loopcheck.contract.requests import Request
from loopcheck.execution.history import Turn
from loopcheck.execution.human import Human
from loopcheck.execution.stage import Stage, deliver
from loopcheck_strategies.actions import FailOnce
from loopcheck_strategies.analysis import steps_inside
from loopcheck_strategies.workflow import Attempt, Workflow


def perform(action: FailOnce, request: Request, stage: Stage, human: Human) -> Iterator[Turn]:
    def failing(session: Session, run: str) -> Outcome:
        stage.saboteur.arm(action, spared_steps(stage.drawn.case.workflow))
        return deliver(request, session, run)

    request.action = action
    outcome = stage.checked(stage.call(human, request, failing))
    # An engine that has tried the step again by itself leaves nothing to continue.
    struck = stage.saboteur.struck if outcome.status == "failed" else None
    retried = bool(stage.saboteur.struck and not struck)
    stage.saboteur.arm(None)
    yield stage.record(human, Turn(request, [], outcome, struck, retried=retried))
    if struck:
        human.wants_restore, stage.performer.may_repeat = request.cold, True
        yield stage.send(human, Request(human.run, action=action, sequel=True), lambda session, run: session.retry(run))


def spared_steps(workflow: Workflow) -> set[str]:
    """An attempt would catch the failure, and the run would rightly take another path."""
    return steps_inside(workflow, lambda step: isinstance(step, Attempt))
