"""Everything that one execution of a case showed. Invariants are pure functions of it."""

from dataclasses import dataclass, field
from typing import Literal

from loopcheck.contract.messages import Outcome, Record
from loopcheck.contract.probe import TaskRun
from loopcheck.contract.requests import Request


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
