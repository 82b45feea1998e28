"""The state of one request while it runs. None of it outlives the request.

The engine and its seams work on frames, so a frame knows them only through the protocols at the end.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from .host import Ask, Limits, NodeKind, StandInSource
from .pausing.snapshot import Body, Level, Pause
from .program import ONWARD, App, Json, Node, Program
from .rows import RowLog
from .values import MISSING

# What a node takes from `Frame.budget`. Whole numbers add up the same in any order.
RUN_COST = 10
SKIP_COST = 1


class RequestState:
    """What every level of one request shares."""

    __slots__ = ("__weakref__", "answers", "engine", "error", "halted", "record", "replies", "serial")

    def __init__(self, engine: EngineView, serial: int, answers: Mapping[str, str]) -> None:
        self.engine = engine
        self.serial = serial
        self.answers = answers
        self.replies: list[str] = []
        self.record: RowLog = []
        self.error: str | None = None
        # The message of the limit that ended the run.
        self.halted: str | None = None

    def new_id(self) -> int:
        """A number for a row or an ask that this chat has never used."""
        self.serial += 1
        return self.serial


class ValueScope:
    """The values that a level sees. A body's scope holds back its changes to the outside until `commit`."""

    __slots__ = ("changed_outputs", "changed_variables", "outputs", "owner", "parent", "system", "variables")

    def __init__(
        self, variables: Json, system: Json, parent: ValueScope | None = None, owner: Node | None = None
    ) -> None:
        self.variables = variables
        self.system = system
        self.parent = parent
        self.owner = owner
        self.outputs: Json = {}
        self.changed_variables: Json = {}
        self.changed_outputs: Json = {}

    def isolated(self, owner: Node) -> ValueScope:
        return ValueScope(self.variables.copy(), self.system, self, owner)

    def read(self, slot: str) -> Any:
        scope: ValueScope | None = self
        while scope is not None:
            if slot in scope.outputs:
                return scope.outputs[slot]
            if slot in scope.changed_outputs:
                return scope.changed_outputs[slot]
            scope = scope.parent
        return MISSING

    def set_output(self, slot: str, value: Any) -> None:
        """Overwrite another node's output."""
        if self.owner is not None and slot not in self.owner.plan.private_slots:
            self.changed_outputs[slot] = value
        elif value is MISSING:
            self.outputs.pop(slot, None)
        else:
            self.outputs[slot] = value

    def commit(self) -> None:
        """Hand over only what changed here, since a sibling branch may have changed the rest meanwhile."""
        parent = self.parent
        assert parent is not None
        if self.changed_variables:
            parent.variables.update(self.changed_variables)
            parent.changed_variables.update(self.changed_variables)
            self.changed_variables = {}
        if self.changed_outputs:
            for slot, value in self.changed_outputs.items():
                parent.set_output(slot, value)
            self.changed_outputs = {}


class Frame:
    """One level of the run: the top, an iteration or a child app."""

    __slots__ = (
        "attempt",
        "budget",
        "depth",
        "edges",
        "error",
        "finished",
        "given",
        "iteration",
        "node",
        "parent",
        "paused",
        "points",
        "queue",
        "request",
        "result",
        "row",
        "scope",
        "shares_scope",
        "skips",
        "stop",
        "workflow",
    )

    def __init__(
        self,
        request: RequestState,
        workflow: App,
        scope: ValueScope,
        parent: Frame | None = None,
        node: Node | None = None,
    ) -> None:
        self.request = request
        self.workflow = workflow
        self.scope = scope
        self.parent = parent
        # The container whose body this is.
        self.node = node
        # The body of an old loop works in its parent's scope, which the parent saves.
        self.shares_scope: bool = parent is not None and parent.scope is scope
        self.depth: int = parent.depth + 1 if parent else 0
        self.budget: int = parent.budget if parent else request.engine.limits.node_runs * RUN_COST
        # The row that this level's rows belong under.
        self.row: int | None = None
        self.iteration = 0
        self.attempt = 0
        # The outputs of the level's start node.
        self.given: Json = {}
        self.queue: deque[Node] = deque()
        # By target, the edges that are active (true) or skipped (false). The others are waiting.
        self.edges: dict[str, dict[str, bool]] = {}
        # Each node to judge for a skip, with the nodes on cycles that the skip has passed.
        self.skips: dict[Node, frozenset[str]] = {}
        self.paused: dict[str, Pause] = {}
        self.points: float = 0
        self.finished: set[str] = set()
        self.error: str | None = None
        self.stop = False
        # Empty until the level's end node has run; then it holds that node's value.
        self.result: list[Any] = []

    def body(self, node: Node, scope: ValueScope) -> Frame:
        return Frame(self.request, self.workflow, scope, self, node)

    def restart(self, iteration: int, row: int, given: Json) -> None:
        """Make a body's frame ready for an iteration, with every edge waiting."""
        assert self.parent is not None
        self.iteration, self.row, self.given = iteration, row, given
        self.budget = self.parent.budget
        self.points = 0
        self.error = None
        self.result = []
        self.edges.clear()
        self.finished.clear()


Getter = Callable[[ValueScope], Any]
# Runs a node that cannot pause. Gives the branch taken, the points spent and the fields of the node's row.
NodeAction = Callable[[Frame], tuple[str, float, Json | None]]


@dataclass(slots=True)
class Visit:
    """How a visit to a node that can pause has ended, for this request."""

    row: int | None
    """The id of the row to write. An ask that pauses writes none."""
    points: float = 0
    result: Json | None = None
    pause: Pause | None = None
    error: str | None = None
    branch: str = ONWARD


class Handler(Protocol):
    """Runs a kind of node that can pause."""

    def start(self, frame: Frame, node: Node) -> Visit: ...

    def resume(self, frame: Frame, node: Node, pause: Any) -> Visit: ...


class LevelKeeper(Protocol):
    """Saves, restores and resumes a level. `Levels` is the correct one."""

    def park(self, frame: Frame, node: Node, pause: Pause) -> None: ...
    def save(self, frame: Frame) -> Level: ...
    def restore(self, frame: Frame, level: Level) -> None: ...
    def resume(self, frame: Frame) -> None: ...
    def save_body(self, body: Frame) -> Body: ...
    def restore_body(self, body: Frame, saved: Body) -> None: ...


class SeamsView(Protocol):
    """What a running request needs of `Seams`."""

    handlers: dict[str, Handler]

    @property
    def levels(self) -> LevelKeeper: ...


class EngineView(Protocol):
    """What a running request needs of `Engine`."""

    program: Program
    kinds: dict[str, NodeKind]
    stand_in: StandInSource | None
    answer_now: Callable[[Ask], str | None] | None
    clock: Callable[[], float]
    limits: Limits
    system_variables: dict[str, Any]

    @property
    def seams(self) -> SeamsView: ...
