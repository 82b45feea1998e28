"""What passes between the engine and the program that hosts it: limits, node kinds, stand-ins and asks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .program import Json, Node


@dataclass(frozen=True, slots=True)
class Limits:
    """FastGPT's defaults."""

    iterations: int = 100
    """Items or iterations of one loop, counted across pauses."""
    node_runs: int = 500
    """Per request. Each iteration and child app gets its own copy of what remains."""
    depth: int = 20
    concurrency: int = 10


# Given the node and its resolved inputs, gives its outputs by key and its points, or raises `NodeError`.
NodeKind = Callable[[Node, Json], tuple[Json, float]]


class StandIn(NamedTuple):
    """What a service node gives in place of running. Outputs that are left out take their typed defaults."""

    outputs: Mapping[str, Any] = {}
    branch: str | None = None
    """One of `node.branches`; the first if left out."""


StandInSource = Callable[[Node, Json], StandIn | None]


class Wrapper(NamedTuple):
    """A container around an ask. `iteration` counts from 1, and is None for a child app."""

    kind: str
    node: str
    iteration: int | None

    def to_trace(self) -> Json:
        trace: Json = {"kind": self.kind, "node": self.node}
        if self.iteration is not None and self.kind == "loopInteractive":
            trace["currentIndex"] = self.iteration - 1
        elif self.iteration is not None:
            trace["iteration"] = self.iteration
        return trace


class Ask(NamedTuple):
    """An open question. `form` and `options` are as in the workflow file; `via` is outermost first."""

    id: str
    node: str
    kind: str
    description: str
    form: list[Json]
    options: list[Json]
    via: tuple[Wrapper, ...]

    def to_trace(self) -> Json:
        return {"kind": self.kind, "node": self.node, "via": [wrapper.to_trace() for wrapper in self.via]}
