"""What passes between the judge and the app's processes. The app's values travel as plain data, or as opaque bytes."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from loopcheck.audit.langgraph.sheet import Sheet

Plain: TypeAlias = Any
"""Lists, dicts with text keys, and scalars. A dict with the key `TYPE` stands for any other object."""
TYPE = "$type"
ITEMS = "$items"

Mode: TypeAlias = Literal["unpaused", "warm", "warm by id", "fresh", "repeat", "crash between", "crash within"]
Ending: TypeAlias = Literal["done", "error", "paused", "endless", "blocked", "died", "unsaved"]


@dataclass
class App:
    """Each object may also be named by text, as on the command line."""

    graph: Any
    input: Any = None
    config: dict[str, Any] = field(default_factory=dict)
    context: Any = None
    watch: tuple[Any, ...] = ()
    allow: tuple[str, ...] = ()
    replies: tuple[Any, ...] = ()
    checkpointer: Any = None
    store: Any = None
    answering: Any = None
    """A function of the question."""
    max_asks: int = 500


class Site(NamedTuple):
    """Where in a run something happened."""

    node: str = ""
    """With the nodes around it, as in `agent > tools`."""
    place: str = ""
    """Also tells parallel runs of the node apart, and is the same in every run."""
    task: str = ""
    """LangGraph's id for one visit to the node, which a resume keeps."""
    line: str = ""
    request: int = 0
    in_tool_node: bool = False


@dataclass
class Effect:
    kind: Literal["tool", "model", "function", "store", "file", "command"]
    name: str
    content: Plain
    site: Site
    replayed: bool = False
    """Its node did it on the way back to an ask that it had already reached."""


@dataclass
class Ask:
    """One call of `interrupt`."""

    site: Site
    position: int
    """Which of the task's answers it took, or would be given."""
    question: Plain
    answered: bool = False
    id: str = ""
    caught_at: str | None = None
    """Set if its node went on although it had raised."""


class Given(NamedTuple):
    ask: Ask
    answer: Plain
    request: int


@dataclass
class Visit:
    """One run of a node or task to its end. The values are there only on a close look."""

    site: Site
    read: Plain = None
    wrote: Plain = None
    changed_in_place: list[str] = field(default_factory=list)
    changed_by_saving: list[str] = field(default_factory=list)
    globals_used: list[str] = field(default_factory=list)


@dataclass
class Record:
    effects: list[Effect] = field(default_factory=list)
    asks: list[Ask] = field(default_factory=list)
    given: list[Given] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    requests: list[str] = field(default_factory=list)
    """What the client did, in words."""
    crashes: list[int] = field(default_factory=list)
    breakpoints: int = 0
    repeats_sent: int = 0
    repeats_withheld: int = 0
    ending: Ending = "paused"
    error: str = ""
    error_site: Site = field(default_factory=Site)
    raised_in: Literal["app", "serialiser", "engine"] = "app"
    wants_async: bool = False
    state: Plain = None
    restored: Plain = None
    """The state as the checkpointer would give it back."""
    unsaved: dict[str, Plain] = field(default_factory=dict)
    """The keys of the state that LangGraph never saves."""
    globals: dict[str, Plain] = field(default_factory=dict)
    """The app's module-level values that the last process changed."""

    def followed_by(self, later: "Record") -> "Record":
        for name in ("effects", "asks", "given", "visits", "requests", "crashes", "breakpoints"):
            joined = getattr(self, name)
            joined += getattr(later, name)
            setattr(later, name, joined)
        return later


@dataclass
class Conversation:
    """What a client knows between two requests, and so all that a new process is told."""

    mode: Mode
    storage: str
    """A file for what a database would keep."""
    thread: str
    answers: Sheet
    replies: Sheet
    script: bytes = b""
    """The user's answers, in the run that fills the sheets."""
    is_async: bool = False
    close_look: bool = False
    max_requests: int = 0
    requests: int = 0
    open: list[Ask] = field(default_factory=list)
    hidden_asks: bool = False
    """More asks are open than LangGraph listed."""
    surprises: int = 0
    """Asks beyond those of the unpaused run."""
    crashed: bool = False
    crashed_at: set[tuple[str, int]] = field(default_factory=set)
    """The asks, by task and position, whose answer has had its crash."""
    reached: dict[str, int] = field(default_factory=dict)
    """For each paused task, the position of the ask that it paused at."""


class Refusal(Exception):
    """The audit cannot be run as it was asked for."""
