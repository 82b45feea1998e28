"""What the human, or the world around the engine, can do at a pause. See docs/cases.md and docs/actions.md."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, StrictInt

from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.declared import WHOLE
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Name

Send: TypeAlias = Literal["id", "bare", "batch"]
Stray: TypeAlias = Literal["repeat", "late", "ambiguous"]
Nth: TypeAlias = Annotated[StrictInt, Field(ge=1), WHOLE]


@dataclass(frozen=True, slots=True)
class AnswerAsk:
    """Answer the open ask at position `pick`, or all of them in a batch."""

    kind: Literal["answer"] = field(default="answer", kw_only=True)
    send: Send = "id"
    pick: Annotated[StrictInt, WHOLE] = 0

    @property
    def needs(self) -> Feature | None:
        return None if self.send == "id" else self.send


@dataclass(frozen=True, slots=True)
class RestoreEngine:
    """Save the state, and build a new engine object from it for the next request."""

    kind: Literal["restore"] = field(default="restore", kw_only=True)

    @property
    def needs(self) -> Feature:
        return "cold"


@dataclass(frozen=True, slots=True)
class SendStray:
    """Send an answer that must be refused, or change nothing."""

    kind: Literal["stray"] = field(default="stray", kw_only=True)
    how: Stray

    @property
    def needs(self) -> Feature:
        return "ambiguous" if self.how == "ambiguous" else "resend"


@dataclass(frozen=True, slots=True)
class CrashRequest:
    """The process dies at the `nth` storage write or task of the answer's request, and a new engine recovers."""

    kind: Literal["crash"] = field(default="crash", kw_only=True)
    at: Literal["write", "task"] = "write"
    nth: Nth = 1

    @property
    def needs(self) -> Feature:
        return "crash"


@dataclass(frozen=True, slots=True)
class OverlapAnswers:
    """While the answer's request is held inside a task, send the same answer again, or another open ask's."""

    kind: Literal["overlap"] = field(default="overlap", kw_only=True)
    second: Literal["same", "sibling"] = "same"

    @property
    def needs(self) -> Feature:
        return "overlap-same" if self.second == "same" else "overlap-sibling"


@dataclass(frozen=True, slots=True)
class AnswerOldSave:
    """Answer this pause twice, the second time from a save that is by then out of date."""

    kind: Literal["old-save"] = field(default="old-save", kw_only=True)
    expect: Literal["fork", "refusal"] = "fork"

    @property
    def needs(self) -> Feature:
        return "old-save-forks" if self.expect == "fork" else "old-save-refused"


@dataclass(frozen=True, slots=True)
class FailOnce:
    """The `nth` task or condition of the answer's request fails, and the run is continued."""

    kind: Literal["continue"] = field(default="continue", kw_only=True)
    at: Literal["task", "condition"] = "task"
    nth: Nth = 1

    @property
    def needs(self) -> Feature:
        return "continue" if self.at == "task" else "continue-condition"


@dataclass(frozen=True, slots=True)
class AmendVariable:
    """Set a variable from outside whenever the run waits at `ask`.

    It changes the right result, so it goes by the ask, which the oracle knows, and not by the move that holds it.
    """

    kind: Literal["amend"] = field(default="amend", kw_only=True)
    ask: Name
    variable: Name
    value: Json

    @property
    def needs(self) -> Feature:
        return "amend"


Mishap: TypeAlias = CrashRequest | OverlapAnswers | AnswerOldSave | FailOnce
"""What befalls a move's answer. A move has at most one."""
Action: TypeAlias = Annotated[
    AnswerAsk | RestoreEngine | SendStray | Mishap | AmendVariable, Field(discriminator="kind")
]
Move: TypeAlias = tuple[Action, ...]
"""The actions at one pause, in order. Exactly one of them is an answer."""


def move(send: Send = "id", pick: int = 0, cold: bool = False, stray: Stray | None = None) -> Move:
    """An answer, perhaps after a restore, and perhaps with a stray one where that makes sense."""
    restore: Move = (RestoreEngine(),) if cold else ()
    answer = AnswerAsk(send, pick)
    match stray:
        case None:
            return (*restore, answer)
        case "ambiguous":
            return (*restore, SendStray(stray), answer)
        case "repeat":
            return (*restore, answer, SendStray(stray))
        case "late":
            return (*restore, answer, *restore, SendStray(stray))
