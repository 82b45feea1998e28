"""Turns recorded requests into a conversation, in which each answer names the listing that it takes its id from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from loopcheck.contract.conversation import Action, Addressed, Begin, Listed, Place, Respond, Restore
from loopcheck.contract.messages import Outcome
from loopcheck.contract.requests import Delivery, Request
from loopcheck.execution.history import Turn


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
        if request.cold:
            self.actions.append(Restore())
        answers = tuple(Addressed(self._addressee(sent, request, run), sent.value) for sent in request.deliveries)
        self.actions.append(
            Respond(request.run, answers, request.bare, request.stray) if answers else Begin(request.run)
        )
        if request.stray:
            return
        for answer in answers:
            run.answered.append(answer.ask)
            run.open.pop(answer.ask.place, None)
        run.earlier = list(run.open.values())
        run.replies.append(len(self.actions) - 1)
        pending = turn.outcome.pending if isinstance(turn.outcome, Outcome) else ()
        for ask in pending:
            listed = Listed(Place(ask.step, ask.lane), len(self.actions) - 1, alone=len(pending) == 1)
            run.open[listed.place], run.ids[listed] = listed, ask.id

    def _addressee(self, sent: Delivery, request: Request, run: RunSoFar) -> Listed:
        place = Place(sent.step, sent.lane)
        if request.stray == "late":
            return run.answered[0]
        if request.stray == "repeat":
            return next(ask for ask in reversed(run.answered) if ask.place == place)
        return run.open[place]
