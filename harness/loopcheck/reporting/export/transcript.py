"""Turns recorded requests into a conversation, in which each answer names the listing that it takes its id from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import assert_never

from loopcheck.contract.conversation import (
    Action,
    Addressed,
    Amend,
    Begin,
    Bookmark,
    Continue,
    Crash,
    Listed,
    Overlap,
    Place,
    Respond,
    RespondAt,
    Restore,
)
from loopcheck.contract.messages import Outcome
from loopcheck.contract.requests import Delivery, Request
from loopcheck.execution.history import Turn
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


@dataclass
class RunSoFar:
    turns: list[Turn] = field(default_factory=list)
    replies: list[int] = field(default_factory=list)
    """The actions, other than stray ones, that the engine replied to."""
    open: dict[Place, Listed] = field(default_factory=dict)
    """The latest listing of each ask that has no answer yet."""
    answered: list[Listed] = field(default_factory=list)
    ids: dict[Listed, str | None] = field(default_factory=dict)
    earlier: list[Listed] = field(default_factory=list)
    """What was open before the last reply, and was not answered by its request."""
    call: int = 0
    """The action of the latest turn."""
    bookmark: int = 0


class Transcript:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self.actions: list[Action] = []
        self.runs: dict[int, RunSoFar] = defaultdict(RunSoFar)
        self.last_run = turns[-1].request.run
        for turn in turns:
            self._add(turn, self.runs[turn.request.run])

    def _add(self, turn: Turn, run: RunSoFar) -> None:
        request = turn.request
        run.turns.append(turn)
        asks = [self._addressee(sent, request, run) for sent in request.deliveries]
        answers = tuple(Addressed(ask, sent.value) for ask, sent in zip(asks, request.deliveries, strict=True))
        if not request.sequel or isinstance(request.action, AnswerOldSave):
            self.actions += [Restore()] * request.cold
            self.actions.append(self._call(turn, Respond(request.run, answers, request.bare, request.stray), run))
            run.call = len(self.actions) - 1
        elif isinstance(request.action, CrashRequest) and request.deliveries:
            answers = ()  # They were counted when they were first sent.
        if request.stray:
            return
        for answer in answers:
            run.answered.append(answer.ask)
            run.open.pop(answer.ask.place, None)
        run.earlier = [] if isinstance(request.action, AmendVariable) else list(run.open.values())
        run.replies.append(run.call)
        pending = turn.outcome.pending if isinstance(turn.outcome, Outcome) else ()
        for ask in pending:
            listed = Listed(Place(ask.step, ask.lane), run.call, alone=len(pending) == 1)
            run.open[listed.place], run.ids[listed] = listed, ask.id

    def _call(self, turn: Turn, respond: Respond, run: RunSoFar) -> Action:
        """The sequels of a crash, a failure or an overlap depend on the engine, so they are part of its one call."""
        request, action = turn.request, turn.request.action
        match action:
            case None:
                return Begin(request.run)
            case AnswerAsk() | SendStray() | RestoreEngine():
                return respond
            case CrashRequest():
                return Crash(respond, action.at, action.nth)
            case FailOnce():
                return Continue(respond, action.at, action.nth, request.cold)
            case OverlapAnswers():
                sent = [rival.delivery for rival in turn.rivals] or request.deliveries
                first, second = (
                    Addressed(self._addressee(one, request, run), one.value) for one in (sent[0], sent[-1])
                )
                return Overlap(request.run, first, second)
            case AnswerOldSave() if request.sequel:
                return RespondAt(respond, run.bookmark, fork=action.expect == "fork")
            case AnswerOldSave():
                run.bookmark = len(self.actions)
                self.actions.append(Bookmark(request.run))
                return respond
            case AmendVariable():
                return Amend(request.run, action.variable, action.value)
            case _:
                assert_never(action)

    def _addressee(self, sent: Delivery, request: Request, run: RunSoFar) -> Listed:
        place = Place(sent.step, sent.lane)
        if request.stray == "late":
            return run.answered[0]
        if request.stray in ("repeat", "stale"):
            return next(ask for ask in reversed(run.answered) if ask.place == place)
        return run.open[place]


def up_to(turns: Sequence[Turn], last: int | None) -> list[Turn]:
    """The turns up to this one, and those that complete its call."""
    if last is None:
        return list(turns)
    request = turns[last].request
    later = (turn for turn in turns[last + 1 :] if turn.request.run == request.run)
    sequels = () if isinstance(request.action, AnswerOldSave) else takewhile(lambda turn: turn.request.sequel, later)
    return [*turns[: last + 1], *sequels]
