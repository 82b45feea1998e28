"""Everything that one execution of a case showed. Invariants are pure functions of it."""

from dataclasses import dataclass, field
from typing import Literal

from loopcheck.adapter import Outcome, Record
from loopcheck.probe import TaskRun
from loopcheck_strategies.case import Stray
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
    stray: Stray | None = None


@dataclass(slots=True)
class Breakdown:
    kind: Literal["crash", "hang", "runaway"]
    message: str


@dataclass(slots=True)
class Turn:
    request: Request
    tasks: list[TaskRun]
    outcome: Outcome | Breakdown


@dataclass(slots=True)
class History:
    turns: list[Turn] = field(default_factory=list)
    records: dict[int, Record | Breakdown] = field(default_factory=dict)
    """The engine's account of each run that ended."""
