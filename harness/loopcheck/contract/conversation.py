"""The calls that a reproduction makes, in a straight line. Each kind of call is one member of `Action`."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from loopcheck.contract.requests import Aside
from loopcheck_strategies.oracle import Lane
from loopcheck_strategies.values import Json


@dataclass(frozen=True, order=True)
class Place:
    """A step, in one concurrent item or call."""

    step: str
    lane: Lane = ()


@dataclass(frozen=True)
class Listed:
    """An ask as the engine listed it, in its reply to `conversation[action]`. If `alone`, it listed no other."""

    place: Place
    action: int
    alone: bool


@dataclass(frozen=True)
class Addressed:
    """A value for a listed ask."""

    ask: Listed
    value: Json


@dataclass(frozen=True)
class Begin:
    """Start a run."""

    kind: Literal["begin"] = field(default="begin", kw_only=True)
    run: int


@dataclass(frozen=True)
class Restore:
    """Save all runs, and go on with a new engine object that has only what was saved."""

    kind: Literal["restore"] = field(default="restore", kw_only=True)


@dataclass(frozen=True)
class Respond:
    """Send answers in one request, by id unless `bare`. A right engine may refuse a `stray` one.

    What an `abandoned` one runs and replies does not count, since a `RespondAt` forks from before it.
    """

    kind: Literal["respond"] = field(default="respond", kw_only=True)
    run: int
    answers: tuple[Addressed, ...]
    bare: bool = False
    stray: Aside | None = None


@dataclass(frozen=True)
class Crash:
    """Send `request`, whose process dies at its `nth` write or task, counted from 1. Restore all runs, and recover.

    If an ask of the request is then open again, answer it again. The reply is the last one.
    """

    kind: Literal["crash"] = field(default="crash", kw_only=True)
    request: Respond
    at: Literal["write", "task"]
    nth: int


@dataclass(frozen=True)
class Continue:
    """Send `request`, whose `nth` task or condition fails once. If `cold`, restore. Then continue the failed run.

    Steps inside an attempt are not counted. The reply is the last one.
    """

    kind: Literal["continue"] = field(default="continue", kw_only=True)
    request: Respond
    at: Literal["task", "condition"]
    nth: int
    cold: bool = False


@dataclass(frozen=True)
class Overlap:
    """Send `second` while the request of `first` is held in its first task. The reply is where the run then stands.

    If they are for different asks and one is refused, send that one again.
    """

    kind: Literal["overlap"] = field(default="overlap", kw_only=True)
    run: int
    first: Addressed
    second: Addressed


@dataclass(frozen=True)
class Bookmark:
    """Note the run's present pause."""

    kind: Literal["bookmark"] = field(default="bookmark", kw_only=True)
    run: int


@dataclass(frozen=True)
class RespondAt:
    """Send `request` at the pause that `conversation[bookmark]` noted. Unless it is to `fork`, it may be refused."""

    kind: Literal["respond-at"] = field(default="respond-at", kw_only=True)
    request: Respond
    bookmark: int
    fork: bool


@dataclass(frozen=True)
class Amend:
    """Set a variable of the paused run. The reply lists its open asks."""

    kind: Literal["amend"] = field(default="amend", kw_only=True)
    run: int
    variable: str
    value: Json


PlainAction: TypeAlias = Begin | Restore | Respond
Action: TypeAlias = Annotated[
    PlainAction | Crash | Continue | Overlap | Bookmark | RespondAt | Amend, Field(discriminator="kind")
]
