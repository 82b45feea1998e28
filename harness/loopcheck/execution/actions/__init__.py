"""Performs the actions of a script. Each kind of action has a module here, and a law in `invariants`."""

from collections.abc import Iterator
from typing import assert_never

from loopcheck.contract.requests import Request
from loopcheck.execution.actions import amend, answer, crash, failure, old_save, overlap, stray
from loopcheck.execution.history import Turn
from loopcheck.execution.human import Human
from loopcheck.execution.stage import Stage
from loopcheck_strategies.actions import (
    AmendVariable,
    AnswerAsk,
    AnswerOldSave,
    CrashRequest,
    FailOnce,
    Mishap,
    Move,
    OverlapAnswers,
    RestoreEngine,
    SendStray,
    move,
)


def conversation(stage: Stage, human: Human) -> Iterator[Turn]:
    """One run's turns. It goes on past a wrong ask, to show whether steps repeat, but not for ever."""
    yield stage.send(human, Request(human.run))
    script = stage.drawn.case.script
    moves, amendments = script.moves or (move(),), script.amendments
    for pause in range(2 * len(human.expected.asks) + 3):
        if not human.pending:
            return
        actions, human.wants_restore = moves[pause % len(moves)], False
        for action in actions:
            match action:
                case RestoreEngine():
                    human.wants_restore = True
                case AnswerAsk():
                    if amendments:
                        yield from amend.perform(amendments, stage, human)
                    if human.pending:
                        yield from _answer(action, actions, stage, human)
                case SendStray():
                    if request := stray.request_for(action, actions, human):
                        yield stage.send(human, request)
                case CrashRequest() | OverlapAnswers() | AnswerOldSave() | FailOnce() | AmendVariable():
                    pass  # They go with the answer.
                case _:
                    assert_never(action)


def _answer(action: AnswerAsk, actions: Move, stage: Stage, human: Human) -> Iterator[Turn]:
    request = answer.request_for(action, human)
    mishap = next((other for other in actions if isinstance(other, Mishap)), None)
    match mishap:
        case None:
            yield stage.send(human, request)
        case CrashRequest():
            yield from crash.perform(mishap, request, stage, human)
        case OverlapAnswers():
            yield from overlap.perform(mishap, request, stage, human)
        case AnswerOldSave():
            yield from old_save.perform(mishap, request, stage, human)
        case FailOnce():
            yield from failure.perform(mishap, request, stage, human)
        case _:
            assert_never(mishap)
