"""The values that a session takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from loopcheck_strategies.oracle import Lane, Path
from loopcheck_strategies.values import Json

Status: TypeAlias = Literal["paused", "done", "failed", "refused"]


@dataclass(slots=True)
class Pending:
    """An ask that the engine lists as open."""

    step: str
    id: str | None = None
    lane: Lane = ()


def distinct(pending: Sequence[Pending]) -> Sequence[Pending]:
    return list({(ask.step, ask.lane, ask.id): ask for ask in pending}.values()) if len(pending) > 1 else pending


@dataclass(slots=True)
class Answer:
    """A value for the ask `id` or, if that is None, a bare one. `step` tells a form from a select."""

    step: str
    value: Json
    id: str | None = None


@dataclass(slots=True)
class Outcome:
    """How one request ended. `refused` means that the engine turned the answer down, as its docs say it may."""

    status: Status
    pending: Sequence[Pending] = ()
    replies: Sequence[str] = ()
    error: str | None = None


@dataclass(slots=True)
class Overlapped:
    """How two overlapping requests ended, and where the engine says that the run stands once both have."""

    first: Outcome
    second: Outcome
    after: Outcome


class Entry(NamedTuple):
    """One executed step in the engine's own record."""

    step: str
    path: Path = ()


@dataclass(slots=True)
class Total:
    """What the engine says that one iteration or call used or, with the empty path, the whole run."""

    path: Path = ()
    points: float | None = None
    seconds: float | None = None
    rows_claimed: int | None = None
    rows_held: int | None = None


@dataclass(slots=True)
class Record:
    """The engine's account of a run. `counters` and `values` are its own, and pausing must not change them."""

    entries: Sequence[Entry] = ()
    totals: Sequence[Total] = ()
    counters: dict[str, float] = field(default_factory=dict)
    values: dict[str, Json] = field(default_factory=dict)


@dataclass(slots=True)
class View:
    """A paused run as one of the engine's readers shows it. None stands for what that reader does not show."""

    name: str
    pending: Sequence[Pending] | None = None
    record: Record | None = None
