"""Everything that one execution of a case showed. Invariants are pure functions of it."""

from dataclasses import dataclass, field
from typing import Literal

from loopcheck.contract.messages import Outcome, Record, View
from loopcheck.contract.probe import TaskRun
from loopcheck.contract.requests import Delivery, Request
from loopcheck_strategies.actions import CrashRequest


@dataclass(slots=True)
class Breakdown:
    kind: Literal["crash", "hang", "runaway", "memory"]
    message: str

    @classmethod
    def hang(cls, seconds: float) -> "Breakdown":
        return cls("hang", f"no reply in {seconds:g} s")


@dataclass(slots=True)
class Rival:
    """One of two overlapping requests."""

    delivery: Delivery
    outcome: Outcome


@dataclass(slots=True)
class Turn:
    request: Request
    tasks: list[TaskRun]
    outcome: Outcome | Breakdown
    struck: str | None = None
    """The step or the write at which the script's crash or failure ended the request. That step is not in `tasks`."""
    rivals: tuple[Rival, ...] = ()
    """Two overlapping requests share a turn. Its deliveries are the accepted ones, and its outcome is after both."""
    retried: bool = False
    """A step was made to fail, and the engine tried it again by itself."""


@dataclass(slots=True)
class Reading:
    """The views of a paused run, just after its latest request or after a restore."""

    turn: int
    """The index of that request's turn."""
    restored: bool
    views: list[View] | Breakdown


@dataclass(slots=True)
class History:
    turns: list[Turn] = field(default_factory=list)
    records: dict[int, Record | Breakdown] = field(default_factory=dict)
    """The engine's account of each run that ended."""
    closing: Breakdown | None = None
    """What went wrong when the session was closed, after all else had gone through."""
    readings: list[Reading] = field(default_factory=list)

    @property
    def ended(self) -> set[int]:
        """The runs that are done or have failed."""
        return {
            turn.request.run
            for turn in self.turns
            if isinstance(turn.outcome, Outcome)
            and turn.outcome.status in ("done", "failed")
            and not (turn.request.stray or turn.struck)
        }

    def died_in(self, run: int) -> bool:
        """Whether a scripted crash struck the run, so that the replies of that request reached nobody."""
        requests = (turn.request for turn in self.turns if turn.struck)
        return any(request.run == run and isinstance(request.action, CrashRequest) for request in requests)

    @property
    def stalled(self) -> bool:
        """Whether the engine had to be stopped, for using up its time or its memory."""
        ends = (self.turns[-1].outcome, *self.records.values(), *(it.views for it in self.readings[-1:]), self.closing)
        return any(isinstance(end, Breakdown) and end.kind in ("hang", "memory") for end in ends)
