"""What the human, or the world around the engine, can do at a pause. docs/cases.md gives each action's meaning."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, StrictInt

from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.declared import WHOLE

Send: TypeAlias = Literal["id", "bare", "batch"]
Stray: TypeAlias = Literal["repeat", "late", "ambiguous"]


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


Action: TypeAlias = Annotated[AnswerAsk | RestoreEngine | SendStray, Field(discriminator="kind")]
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
