"""What the human sent to an engine."""

from dataclasses import dataclass

from loopcheck_strategies.actions import Action, SendStray, Stray
from loopcheck_strategies.oracle import Lane
from loopcheck_strategies.values import Json


@dataclass(slots=True)
class Delivery:
    """One answer. `id` is what the engine listed the ask under, whether or not the answer was sent by id."""

    step: str
    lane: Lane
    value: Json
    id: str | None


@dataclass(slots=True)
class Request:
    """One message to the engine. Without deliveries, it starts the run."""

    run: int
    deliveries: tuple[Delivery, ...] = ()
    bare: bool = False
    cold: bool = False
    """Whether the engine was saved and restored just before it."""
    action: Action | None = None
    """The script's action that it carries out."""

    @property
    def stray(self) -> Stray | None:
        return self.action.how if isinstance(self.action, SendStray) else None
