"""The calls that a reproduction makes, in a straight line. Each kind of call is one member of `Action`."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from loopcheck_strategies.actions import Stray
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
    """Send answers in one request, by id unless `bare`. A right engine may refuse a `stray` one."""

    kind: Literal["respond"] = field(default="respond", kw_only=True)
    run: int
    answers: tuple[Addressed, ...]
    bare: bool = False
    stray: Stray | None = None


Action: TypeAlias = Annotated[Begin | Restore | Respond, Field(discriminator="kind")]
