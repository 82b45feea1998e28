"""One turn in words: what was sent, and what happened."""

from collections.abc import Sequence
from typing import Final, assert_never

from loopcheck.contract.requests import Delivery
from loopcheck.execution.history import Breakdown, Turn
from loopcheck.invariants.wording import at, brief, shown
from loopcheck_strategies.actions import (
    AmendVariable,
    AnswerAsk,
    AnswerOldSave,
    CrashRequest,
    FailOnce,
    OverlapAnswers,
    RestoreEngine,
    SendStray,
)

_MAX_TASKS_SHOWN: Final = 12
_STRAY_VERBS: Final = {"repeat": "repeat the answer", "late": "answer late", "ambiguous": "answer ambiguously"}


def sent(turn: Turn) -> str:
    request = turn.request
    manner = ["bare" if request.bare else "by id"] * bool(request.deliveries) + ["after a cold restore"] * request.cold
    return _deed(turn) + (f" ({', '.join(manner)})" if manner else "")


def _deed(turn: Turn) -> str:
    request, action = turn.request, turn.request.action
    answers = _answers(request.deliveries)
    match action:
        case None:
            return "start"
        case SendStray():
            return f"{_STRAY_VERBS[action.how]} {answers}"
        case AmendVariable():
            return f"set {action.variable} = {shown(action.value)} from outside"
        case AnswerOldSave():
            back = "fork at the bookmark" if action.expect == "fork" else "go back to the bookmark"
            return f"{back if request.sequel else 'bookmark this pause'}, and answer {answers}"
        case OverlapAnswers() if not request.sequel:
            both = [rival.delivery for rival in turn.rivals] or request.deliveries
            second = "the same again" if action.second == "same" else _answers(both[1:])
            return f"answer {_answers(both[:1])} and, overlapping it, {second}"
        case CrashRequest() | FailOnce() if not answers:
            return "recover" if action.kind == "crash" else "continue the failed run"
        case AnswerAsk() | RestoreEngine() | CrashRequest() | FailOnce() | OverlapAnswers():
            return f"answer {answers}" + " again" * request.sequel
        case _:
            assert_never(action)


def _answers(deliveries: Sequence[Delivery]) -> str:
    return ", ".join(f"{at(one.step, one.lane)} = {shown(one.value)}" for one in deliveries)


def happened(turn: Turn) -> str:
    events = [
        f"{at(task.step, task.lane)}({', '.join(map(shown, task.saw))})" for task in turn.tasks[:_MAX_TASKS_SHOWN]
    ]
    if len(turn.tasks) > _MAX_TASKS_SHOWN:
        events.append(f"{len(turn.tasks) - _MAX_TASKS_SHOWN} more tasks")
    outcome = turn.outcome
    if isinstance(outcome, Breakdown):
        return "; ".join([*events, f"{outcome.kind}: {brief(outcome.message)}"])
    if outcome.replies:
        events.append(f"replied {', '.join(outcome.replies)}")
    for which, rival in zip(("first", "second"), turn.rivals, strict=False):
        if rival.outcome.status == "refused":
            events.append(f"the {which} was refused")
    if turn.struck:
        died = isinstance(turn.request.action, CrashRequest)
        events.append(f"the process is killed at {turn.struck}" if died else f"{turn.struck} is made to fail")
    elif outcome.status == "paused":
        events.append(f"paused at {', '.join(at(ask.step, ask.lane) for ask in outcome.pending) or 'nothing'}")
    else:
        events.append(outcome.status + (f": {brief(outcome.error)}" if outcome.error else ""))
    return "; ".join(events)
