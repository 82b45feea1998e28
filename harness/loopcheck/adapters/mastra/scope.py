"""How a compiled step reaches each value, as JavaScript expressions over its context `c`.

Outputs are step results and variables are workflow state. A nested workflow sees neither its parent's results nor its
input, so it is handed the references that it needs: one bare, or several in an object.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Condition, Const, ForEach, Ref, Value

Shape: TypeAlias = Sequence[Ref]
"""The references that an input or an output carries."""

INPUT = "c.inputData"
CALLER_LANE = Ref("input", "lane0")
"""A sub-workflow that several calls share is handed the start of its lane."""


@dataclass(frozen=True)
class Scope:
    """One position in one Mastra workflow."""

    values: dict[Ref, str] = field(default_factory=dict)
    incoming: dict[Ref, str] = field(default_factory=dict)
    """Those that the previous entry has just output, which are read from `inputData`."""
    lane: tuple[Value, ...] = ()
    variable_lanes: dict[str, int] = field(default_factory=dict)
    """For each local variable, how much of the lane it was declared in."""
    for_eaches: tuple[ForEach, ...] = ()
    workflows: tuple[str, ...] = ()
    """The ids of the enclosing Mastra workflows, outermost first."""
    stop_flag: str = ""
    prefix: str = ""
    """Makes step ids unique in each call's copy of a sub-workflow."""

    def read(self, value: Value) -> str:
        if isinstance(value, Const):
            return literal(value.value)
        if value.source == "variable":
            return f"(await get(c, {self.state_key(value.name)}))"
        return self.incoming.get(value) or self.values[value]

    def holds(self, condition: Condition) -> str:
        return f"{self.read(condition.ref)} === {literal(condition.equals)}"

    def lane_list(self) -> str:
        return self._list(self.lane)

    def state_key(self, variable: str) -> str:
        """A run has one state, so a local variable's key starts with its lane."""
        parts = (*self.lane[: self.variable_lanes.get(variable, 0)], Const(variable))
        return literal(variable) if len(parts) == 1 else f'{self._list(parts)}.join("/")'

    def pack(self, shape: Shape, given: dict[Ref, str] | None = None) -> str:
        values = [(given or {}).get(ref) or self.read(ref) for ref in shape]
        if len(shape) == 1:
            return values[0]
        return "({" + ", ".join(f"{_key(ref)}: {value}" for ref, value in zip(shape, values, strict=True)) + "})"

    def declaring(self, *variables: str) -> "Scope":
        return replace(self, variable_lanes=self.variable_lanes | dict.fromkeys(variables, len(self.lane)))

    def inside(self, shape: Shape) -> "Scope":
        """At the start of a nested workflow whose input has this shape."""
        return replace(self, values=unpack(shape, "c.getInitData()"), incoming=unpack(shape, INPUT))

    def after(self, step_id: str = "", shape: Shape = ()) -> "Scope":
        """After an entry whose output has this shape."""
        return replace(self, values=self.values | unpack(shape, result_of(step_id)), incoming=unpack(shape, INPUT))

    def _list(self, parts: Sequence[Value]) -> str:
        return "[" + ", ".join(map(self._element, parts)) + "]"

    def _element(self, part: Value) -> str:
        return f"...{self.read(part)}" if part == CALLER_LANE else self.read(part)


def unpack(shape: Shape, packed: str) -> dict[Ref, str]:
    return {ref: packed if len(shape) == 1 else f"{packed}?.{_key(ref)}" for ref in shape}


def result_of(step_id: str) -> str:
    return f"(await result(c, {literal(step_id)}))"


def literal(value: Json) -> str:
    text = json.dumps(value)
    # In an object literal, this key would set the prototype.
    return f"JSON.parse({json.dumps(text)})" if '"__proto__"' in text else text


def _key(ref: Ref) -> str:
    return ref.name if ref.source == "output" else f"{ref.name}_{ref.source}"
