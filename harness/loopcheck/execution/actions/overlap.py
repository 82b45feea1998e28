"""A second request arrives while the first is inside a task."""

from collections.abc import Iterator
from dataclasses import replace

from loopcheck.contract.messages import Overlapped
from loopcheck.contract.requests import Request
from loopcheck.execution.actions.answer import request_again
from loopcheck.execution.history import Rival, Turn
from loopcheck.execution.human import Human
from loopcheck.execution.stage import Stage, answers_for
from loopcheck_strategies.actions import OverlapAnswers


def perform(action: OverlapAnswers, request: Request, stage: Stage, human: Human) -> Iterator[Turn]:
    first = second = request.deliveries[0]
    siblings = [ask for ask in human.pending if (ask.step, ask.lane) != (first.step, first.lane)]
    if len(request.deliveries) > 1 or (action.second == "sibling" and not siblings):
        yield stage.send(human, request)
        return
    if action.second == "sibling":
        second = human.answer(min(siblings, key=lambda ask: (ask.step, ask.lane)))
        request.deliveries = human.answered[-1] = (first, second)
    request.action, request.bare = action, False
    ends = stage.call(
        human, request, lambda session, run: session.overlap(run, answers_for([first]), answers_for([second]))
    )
    if not isinstance(ends, Overlapped):
        stage.blame(f"returned {ends!r} from overlap(), which is not an Overlapped")
    rivals = (Rival(first, stage.checked(ends.first)), Rival(second, stage.checked(ends.second)))
    refused = [rival.delivery for rival in rivals if rival.outcome.status == "refused"]
    lost = refused if first is not second and len(refused) == 1 else []
    if lost:
        human.take_back(lost)
        request.deliveries = human.answered[-1]
    after = replace(stage.checked(ends.after), replies=[*ends.first.replies, *ends.second.replies])
    yield stage.record(human, Turn(request, [], after, rivals=rivals))
    if again := [ask for ask in human.pending for sent in lost if (ask.step, ask.lane) == (sent.step, sent.lane)]:
        yield stage.send(human, request_again(request, again[:1], human))
