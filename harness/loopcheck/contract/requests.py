"""What the human sent to an engine."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from loopcheck_strategies.actions import Action, AnswerOldSave, SendStray, Stray
from loopcheck_strategies.oracle import Lane
from loopcheck_strategies.values import Json

Aside: TypeAlias = Literal[Stray, "abandoned", "stale"]
"""An answer that is no part of the run: a stray one, one whose branch a fork leaves behind, or one to an old save."""


@dataclass(slots=True)
class Delivery:
    """One answer. `id` is what the engine listed the ask under, whether or not the answer was sent by id."""

    step: str
    lane: Lane
    value: Json
    id: str | None


@dataclass(slots=True)
class Request:
    """One message to the engine. Without deliveries or an action, it starts the run."""

    run: int
    deliveries: tuple[Delivery, ...] = ()
    bare: bool = False
    cold: bool = False
    """Whether the engine was saved and restored just before it."""
    action: Action | None = None
    """The script's action that it carries out."""
    sequel: bool = False
    """Whether it follows an earlier request of the same action, as a recovery follows a crash."""

    @property
    def stray(self) -> Aside | None:
        if isinstance(self.action, AnswerOldSave):
            if self.action.expect == "fork":
                return None if self.sequel else "abandoned"
            return "stale" if self.sequel else None
        return self.action.how if isinstance(self.action, SendStray) else None
