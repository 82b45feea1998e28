"""Every line that the two sides exchange. docs/protocol.schema.json is generated from these."""

import math
import re
from dataclasses import dataclass, field
from typing import Annotated, Final, Literal, NotRequired, TypeAlias

from pydantic import ConfigDict, Field, TypeAdapter
from typing_extensions import TypedDict

from loopcheck.contract.messages import Answer, Outcome, Overlapped, Record, View
from loopcheck.contract.seen import Foreign
from loopcheck.protocol.reproduction import FlatReproduction
from loopcheck.text import printable
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.values import MISSING, Json, Seen, value_class
from loopcheck_strategies.workflow import Workflow

PROTOCOL: Final = 1
_SURROGATE: Final = re.compile("[\ud800-\udfff]")


@dataclass(slots=True)
class Hello:
    """The first request to every process. The reply is `engine`."""

    type: Literal["hello"] = field(default="hello", kw_only=True)
    protocol: int


@dataclass(slots=True)
class Open:
    """Build a new engine object, from `saved` if that is not null. The reply is `ok`."""

    type: Literal["open"] = field(default="open", kw_only=True)
    workflow: Workflow
    options: Options
    saved: str | None


@dataclass(slots=True)
class Start:
    """Start a run under this name. The reply is `outcome`."""

    type: Literal["start"] = field(default="start", kw_only=True)
    run: str
    clock: float


@dataclass(slots=True)
class Resume:
    """Deliver one answer or, with the `batch` feature, several. The reply is `outcome`."""

    type: Literal["resume"] = field(default="resume", kw_only=True)
    run: str
    answers: list[Answer]
    clock: float


@dataclass(slots=True)
class GoOn:
    """`recover` a run whose process died, or `retry` one from the step that failed. The reply is `outcome`."""

    type: Literal["recover", "retry"]
    run: str
    clock: float


@dataclass(slots=True)
class Overlap:
    """Deliver `second` while the request of `first` is held in its first task. The reply is `overlapped`."""

    type: Literal["overlap"] = field(default="overlap", kw_only=True)
    run: str
    first: list[Answer]
    second: list[Answer]
    clock: float


@dataclass(slots=True)
class Bookmark:
    """Name the run's present pause. The reply is `saved`."""

    type: Literal["bookmark"] = field(default="bookmark", kw_only=True)
    run: str


@dataclass(slots=True)
class ResumeFrom:
    """Deliver answers at an earlier pause. The reply is `outcome`."""

    type: Literal["resume_from"] = field(default="resume_from", kw_only=True)
    run: str
    bookmark: str
    answers: list[Answer]
    fork: bool
    clock: float


@dataclass(slots=True)
class Amend:
    """Set a variable of a paused run. The reply is `outcome`."""

    type: Literal["amend"] = field(default="amend", kw_only=True)
    run: str
    variable: str
    value: Json
    clock: float


@dataclass(slots=True)
class Save:
    """Serialise all that the engine stores about the open session's runs. The reply is `saved`."""

    type: Literal["save"] = field(default="save", kw_only=True)


@dataclass(slots=True)
class ReadRecord:
    """Give the engine's own account of a finished run. The reply is `record`."""

    type: Literal["record"] = field(default="record", kw_only=True)
    run: str


@dataclass(slots=True)
class ReadViews:
    """Show a paused run through each of the engine's readers. The reply is `views`."""

    type: Literal["views"] = field(default="views", kw_only=True)
    run: str


@dataclass(slots=True)
class Close:
    """Drop the engine object and its runs. The reply is `ok`."""

    type: Literal["close"] = field(default="close", kw_only=True)


@dataclass(slots=True)
class WriteExport:
    """Write a reproduction that runs without loopcheck. The reply is `export`."""

    type: Literal["export"] = field(default="export", kw_only=True)
    reproduction: FlatReproduction


@dataclass(slots=True)
class Output:
    """What the oldest unanswered `task` outputs, and the time when it ends. It gets no reply."""

    type: Literal["output"] = field(default="output", kw_only=True)
    value: Json
    clock: float


@dataclass(slots=True)
class Strike:
    """In place of an `output`: the process has `died` here, or this step has `failed`. It gets no reply."""

    type: Literal["died", "failed"]
    message: str


@dataclass(slots=True)
class Engine:
    """Who the engine is and what it can do."""

    type: Literal["engine"] = field(default="engine", kw_only=True)
    protocol: int
    name: str
    version: str = "unknown"
    capabilities: Capabilities = field(default_factory=Capabilities)
    concurrency: Annotated[int, Field(ge=1)] = 1
    fixed_outputs: bool = False
    exports: bool = False
    isolated: bool = False


@dataclass(slots=True)
class Ok:
    type: Literal["ok"] = field(default="ok", kw_only=True)


@dataclass(slots=True)
class OutcomeReply(Outcome):
    """How a `start` or a `resume` ended."""

    type: Literal["outcome"] = field(default="outcome", kw_only=True)


@dataclass(slots=True)
class OverlappedReply(Overlapped):
    """How the two requests of an `overlap` ended, and where the run stands after both."""

    type: Literal["overlapped"] = field(default="overlapped", kw_only=True)


@dataclass(slots=True)
class Saved:
    type: Literal["saved"] = field(default="saved", kw_only=True)
    text: str


@dataclass(slots=True)
class RecordReply(Record):
    """The engine's account of a finished run. `kept` is false if, under this case's options, it keeps none."""

    type: Literal["record"] = field(default="record", kw_only=True)
    kept: bool = True


@dataclass(slots=True)
class ViewsReply:
    type: Literal["views"] = field(default="views", kw_only=True)
    views: list[View] = field(default_factory=list)


@dataclass(slots=True)
class ExportReply:
    """The reproduction, and the file suffix that suits it."""

    type: Literal["export"] = field(default="export", kw_only=True)
    text: str
    suffix: Annotated[str, Field(pattern=r"^(\.[A-Za-z0-9]+)+$")]


class Read(TypedDict):
    """What one read gave: a JSON `value`, a description of a `foreign` one, or neither if the engine had no value."""

    value: NotRequired[Json]
    foreign: NotRequired[str]


@dataclass(slots=True)
class TaskReport:
    """A task is running, and waits for its `output`."""

    type: Literal["task"] = field(default="task", kw_only=True)
    step: str
    saw: list[Read] = field(default_factory=list)
    lane: list[Json] = field(default_factory=list)


@dataclass(slots=True)
class Reached:
    """The engine is about to `write` to storage, or to test the `condition` of `step`, and waits for an `output`."""

    type: Literal["write", "condition"]
    step: str = ""


@dataclass(slots=True)
class Wait:
    """The program is about to sleep, say for a rate limit, and this long does not count as a hang. It gets no reply."""

    type: Literal["wait"] = field(default="wait", kw_only=True)
    seconds: Annotated[float, Field(ge=0, le=1e9)]


@dataclass(slots=True)
class Failure:
    """In place of any reply: `crash` if the engine raised, which is a finding, or `error` if the adapter is broken."""

    type: Literal["crash", "error"]
    message: str


RunRequest: TypeAlias = Start | Resume | GoOn | ResumeFrom | Amend
ToEngine: TypeAlias = (
    Hello
    | Open
    | RunRequest
    | Overlap
    | Bookmark
    | Save
    | ReadRecord
    | ReadViews
    | Close
    | WriteExport
    | Output
    | Strike
)
FromEngine: TypeAlias = (
    Engine
    | Ok
    | OutcomeReply
    | OverlappedReply
    | Saved
    | RecordReply
    | ViewsReply
    | ExportReply
    | TaskReport
    | Reached
    | Wait
    | Failure
)

# An unknown field is most likely a misspelt one, whose default would give a false finding.
_CONFIG = ConfigDict(extra="forbid")
TO_ENGINE: Final = TypeAdapter[ToEngine](Annotated[ToEngine, Field(discriminator="type")], config=_CONFIG)
FROM_ENGINE: Final = TypeAdapter[FromEngine](Annotated[FromEngine, Field(discriminator="type")], config=_CONFIG)


def to_read(seen: Seen) -> Read:
    if seen is MISSING:
        return {}
    return {"value": seen} if _is_json(seen) else {"foreign": printable(repr(seen))}


def from_read(read: Read) -> Seen:
    return Foreign(read["foreign"]) if "foreign" in read else read.get("value", MISSING)


def _is_json(value: Seen) -> bool:
    if type(value) is list:
        return all(map(_is_json, value))
    if type(value) is dict:
        return all(type(key) is str and _is_json(member) for key, member in value.items())
    if type(value) is str:
        return not _SURROGATE.search(value)
    if type(value) is float:
        return math.isfinite(value)
    return value_class(value) not in ("foreign", "missing")
