"""A compiled workflow. It holds nothing of any run, so any number of runs can share it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from .values import MISSING

Json = dict[str, Any]

VARIABLES = "VARIABLE_NODE_ID"

# What a finished node takes, besides a named branch. The control character keeps these apart from names.
ONWARD = ""
NO_BRANCH = "\0none"
CATCH = "\0catch"
NOWHERE = "\0nowhere"

ASK_KINDS = frozenset({"formInput", "userSelect"})
CALL_KINDS = frozenset({"appModule", "pluginModule"})
START_KIND_OF = {"loopRun": "loopRunStart", "loop": "loopStart", "parallelRun": "loopStart"}


class NodeOutput(NamedTuple):
    id: str
    key: str
    value_type: str
    role: str
    """FastGPT's `type`: `static`, `dynamic`, `error` and so on."""


class Variable(NamedTuple):
    key: str
    label: str
    value_type: str
    default: Any


class Node:
    """One node. `id`, `kind`, `name`, `inputs`, `outputs`, `branches` and `app_id` are public."""

    # What most nodes have is kept on the class, which makes loading quicker.
    branches: tuple[str, ...] = ()
    app_id: str = ""
    catches = False
    is_service = False
    known_outputs: Mapping[str, Any] = MappingProxyType({})  # what its stand-in gives in place of typed values
    defaults: tuple[tuple[str, Any], ...] = ()
    start: Node | None = None
    children: tuple[Node, ...] = ()
    on_cycle = False
    groups: tuple[tuple[str, ...], ...] = ()
    # The `Route` that starts here in each state of the edges, once the node has had enough visits.
    routes: dict[Any, Any] | None = None

    def __init__(self, node_id: str, kind: str, name: str) -> None:
        self.id = node_id
        self.kind = kind
        self.name = name
        self.label = (node_id, kind, name)
        # As the file has them: inputs by key, outputs by id.
        self.inputs: dict[str, Json] = {}
        self.declared_outputs: dict[str, Json] = {}
        # Where each output, by key, is kept in a scope.
        self.slots: dict[str, str] = {}
        # The branch, target and name of each outgoing edge.
        self.edges: list[tuple[str, Node, str]] = []
        # The source of each incoming edge, by the edge's name.
        self.sources: dict[str, Node] = {}
        # Set if one ordinary edge is both the only way out of this node and the only way into the next.
        self.successor: Node | None = None
        self.container: Node | None = None
        # A `NodeAction`. It takes a `Frame`, which is built on this module.
        self.step: Callable[[Any], tuple[str, float, Json | None]] | None = None
        # For a node that can pause, which has no step: what its handler needs.
        self.plan: Any = None
        self.visits: float = 0

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id!r}>"

    @property
    def outputs(self) -> list[NodeOutput]:
        return [
            NodeOutput(output_id, output["key"], output.get("valueType") or "", output.get("type", ""))
            for output_id, output in self.declared_outputs.items()
        ]

    def literal(self, key: str, default: Any = None) -> Any:
        """The value of an input as the file has it."""
        value = self.inputs[key].get("value") if key in self.inputs else None
        return default if value is None else value

    def write(self, outputs: Json, result: Mapping[str, Any]) -> None:
        """Store a result. An output that it leaves out keeps its value, or takes its default if it is required."""
        if self.defaults:
            outputs.update(self.defaults)
        for key, slot in self.slots.items():
            if key in result and result[key] is not MISSING:
                outputs[slot] = result[key]


@dataclass(frozen=True, slots=True)
class App:
    """One graph: the main workflow or a child app."""

    nodes: Mapping[str, Node]
    entries: tuple[Node, ...]
    variables: Mapping[str, Variable]
    unset_variables: Json

    def __del__(self) -> None:
        """Cut the nodes' links. Left to the cycle collector, they cost a campaign a fifth of its time."""
        for node in self.nodes.values():
            node.edges.clear()
            node.sources.clear()
            node.successor = node.step = node.plan = node.container = node.routes = None


@dataclass(frozen=True, slots=True)
class Program:
    main: App
    apps: Mapping[str, App]
    fingerprint: str
    warnings: tuple[str, ...]

    def nodes(self) -> Iterator[Node]:
        """Every node, those of child apps included."""
        for workflow in (self.main, *self.apps.values()):
            yield from workflow.nodes.values()

    @property
    def can_pause(self) -> bool:
        return any(node.kind in ASK_KINDS for node in self.nodes())
