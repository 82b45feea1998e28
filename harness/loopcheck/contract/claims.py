"""The one thing that a reproduction asserts after its last call: true of a right engine, false of the one tested."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from loopcheck.contract.conversation import Listed, Place
from loopcheck_strategies.oracle import Path
from loopcheck_strategies.values import Json


@dataclass(frozen=True)
class _AboutRun:
    run: int


@dataclass(frozen=True)
class Saw(_AboutRun):
    """The task's `nth` execution saw `value` for `reads[slot]`. Both count from 0.

    With `by_type`, the wrong value was equal but for a type, as 0 is to 0.0 and to false, so `==` may not tell.
    """

    kind: Literal["saw"] = field(default="saw", kw_only=True)
    task: Place
    nth: int
    slot: int
    value: Json
    by_type: bool = False


@dataclass(frozen=True)
class Ran(_AboutRun):
    """The tasks that have run so far are `tasks`, in this order. With `among`, leave all others out of account.

    Unless `complete`, an engine may still hold back the last ones, so any beginning of `tasks` is right too.
    """

    kind: Literal["ran"] = field(default="ran", kw_only=True)
    tasks: tuple[Place, ...]
    among: tuple[Place, ...] | None = None
    complete: bool = True


@dataclass(frozen=True)
class RanWithin(_AboutRun):
    """Where work may rightly be done again: the task has run `least` to `most` times, each seeing one of `saw`.

    If `complete`, it has seen every one of them.
    """

    kind: Literal["ran-within"] = field(default="ran-within", kw_only=True)
    task: Place
    least: int
    most: int
    saw: tuple[list[Json], ...]
    complete: bool


@dataclass(frozen=True)
class Waits(_AboutRun):
    """The run is paused and lists some ask. Apart from those in `perhaps`, it lists just `asks`, in any order."""

    kind: Literal["waits"] = field(default="waits", kw_only=True)
    asks: tuple[Place, ...]
    perhaps: tuple[Place, ...] = ()


@dataclass(frozen=True)
class Ended(_AboutRun):
    """The last request ended the run with this status."""

    kind: Literal["ended"] = field(default="ended", kw_only=True)
    status: Literal["done", "failed"]


@dataclass(frozen=True)
class DistinctIds(_AboutRun):
    """The ids that are listed now differ from each other, and from those of the answered asks in `spent`."""

    kind: Literal["distinct-ids"] = field(default="distinct-ids", kw_only=True)
    spent: tuple[Listed, ...] = ()


@dataclass(frozen=True)
class KeepsId(_AboutRun):
    """The ask is still listed under the id that it had."""

    kind: Literal["keeps-id"] = field(default="keeps-id", kw_only=True)
    ask: Listed


@dataclass(frozen=True)
class Unchanged(_AboutRun):
    """The last answer, a stray one, ran no task and sent no reply. It was refused, or left the run as it was.

    `before` is the index of the action whose reply shows how it was: its status, and its asks with their ids.
    """

    kind: Literal["unchanged"] = field(default="unchanged", kw_only=True)
    before: int


@dataclass(frozen=True)
class Survives(_AboutRun):
    """The last request comes back, if only with a clean refusal. It crashed with `error` or, if it `hangs`, did not.

    With `reading_record`, this is about reading the run's record afterwards.
    """

    kind: Literal["survives"] = field(default="survives", kw_only=True)
    error: str
    hangs: bool = False
    reading_record: bool = False


@dataclass(frozen=True)
class Replied(_AboutRun):
    """Over all its requests, the run sent this reply so many times."""

    kind: Literal["replied"] = field(default="replied", kw_only=True)
    reply: str
    times: int


@dataclass(frozen=True)
class Recorded(_AboutRun):
    """The engine's record has the step so many times at this path."""

    kind: Literal["recorded"] = field(default="recorded", kw_only=True)
    step: str
    path: Path
    times: int


@dataclass(frozen=True)
class Totals(_AboutRun):
    """The record's total for this path is `value`. For `rows`, that is the number of rows that it claims to hold."""

    kind: Literal["totals"] = field(default="totals", kw_only=True)
    unit: Literal["points", "seconds", "rows"]
    path: Path
    value: float


@dataclass(frozen=True)
class Counts(_AboutRun):
    """One of the record's `counters` is `value`, as it is when the workflow runs without pauses."""

    kind: Literal["counts"] = field(default="counts", kw_only=True)
    counter: str
    value: float


@dataclass(frozen=True)
class Holds(_AboutRun):
    """One of the record's `values` is `value`, as it is when the workflow runs without pauses."""

    kind: Literal["holds"] = field(default="holds", kw_only=True)
    name: str
    value: Json


@dataclass(frozen=True)
class Said(_AboutRun):
    """Of the replies in `among`, the run has so far sent `replies`, or a beginning of them, in this order."""

    kind: Literal["said"] = field(default="said", kw_only=True)
    replies: tuple[str, ...]
    among: tuple[str, ...]


@dataclass(frozen=True)
class Shows(_AboutRun):
    """The paused run, read through `view`, bears out `that`. If `restored`, the conversation ends with a restore.

    A `Survives` is about reading all views, and `view` is then empty.
    """

    kind: Literal["shows"] = field(default="shows", kw_only=True)
    view: str
    that: Annotated[Waits | Recorded | Totals | Counts | Holds | Survives, Field(discriminator="kind")]
    restored: bool = False


Claim: TypeAlias = Annotated[
    Saw
    | Ran
    | RanWithin
    | Waits
    | Ended
    | DistinctIds
    | KeepsId
    | Unchanged
    | Survives
    | Replied
    | Recorded
    | Totals
    | Counts
    | Holds
    | Said
    | Shows,
    Field(discriminator="kind"),
]
