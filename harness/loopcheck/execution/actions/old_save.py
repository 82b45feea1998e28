"""One pause is answered twice, the second time from a bookmark that is by then out of date.

The oracle's answer is the one that should count: the second where the engine forks, the first where it refuses.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from loopcheck.contract.requests import Request
from loopcheck.execution.history import Turn
from loopcheck.execution.human import Human
from loopcheck.execution.stage import Stage, answers_for
from loopcheck_strategies.actions import AnswerOldSave
from loopcheck_strategies.workflow import Ref, Task, Workflow

OTHER_ANSWER: Final = "other answer"


def perform(action: AnswerOldSave, request: Request, stage: Stage, human: Human) -> Iterator[Turn]:
    fork = action.expect == "fork"
    workflow = stage.drawn.case.workflow
    others = tuple(
        replace(sent, value=human.any_answer(sent.step, OTHER_ANSWER))
        if not fork or _is_only_seen(sent.step, workflow)
        else sent
        for sent in request.deliveries
    )
    first = replace(request, deliveries=others if fork else request.deliveries, action=action)
    second = replace(request, deliveries=request.deliveries if fork else others, action=action, sequel=True)
    bookmark = stage.call(human, first, lambda session, run: session.bookmark(run))
    if not isinstance(bookmark, str):
        stage.blame(f"returned {bookmark!r:.70} from bookmark(), which is not text")
    yield stage.send(human, first)
    human.wants_restore = first.cold
    stage.performer.may_repeat |= fork
    answers = answers_for(second.deliveries, bare=second.bare)
    yield stage.send(human, second, lambda session, run: session.resume_from(run, bookmark, answers, fork))


def _is_only_seen(ask: str, workflow: Workflow) -> bool:
    """Whether another answer keeps the abandoned branch on the oracle's path, where no step can rightly break."""
    answer = Ref("output", ask)
    return all(called.result != answer for called in workflow.subworkflows) and all(
        step.output != answer if isinstance(step, Task) else answer not in step.refs for step in workflow.steps()
    )
