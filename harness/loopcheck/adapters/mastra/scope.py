"""How a compiled step reaches each value, as JavaScript expressions over the names in Mastra's context.

Outputs are step results and variables are workflow state. A nested workflow sees neither its parent's results nor its
input, so it is handed the references that it needs: one bare, or several in an object.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

from loopcheck.adapters.mastra.dialect import MastraDialect, VariableKey
from loopcheck.adapters.mastra.javascript import array_of, literal, member, object_of
from loopcheck_strategies.workflow import Condition, Const, Ref, Value

Shape: TypeAlias = Sequence[Ref]
"""The references that an input or an output carries."""

INPUT = "inputData"
CALLER_LANE = Ref("input", "lane0")
"""A sub-workflow that several calls share is handed the start of its lane."""


@dataclass(frozen=True)
class MastraScope:
    """One position in one Mastra workflow."""

    dialect: MastraDialect
    values: dict[Ref, str] = field(default_factory=dict)
    incoming: dict[Ref, str] = field(default_factory=dict)
    """Those that the previous entry has just output, which are read from `inputData`."""
    lane: tuple[Value, ...] = ()
    variable_lanes: dict[str, int] = field(default_factory=dict)
    """For each local variable, how much of the lane it was declared in."""
    in_for_each: bool = False
    stop_flag: str = ""
    prefix: str = ""
    """Makes step ids unique in each call's copy of a sub-workflow."""

    def read(self, value: Value) -> str:
        if isinstance(value, Const):
            return literal(value.value)
        if value.source == "variable":
            return self.dialect.read(self.variable_key(value.name))
        return self.incoming.get(value) or self.values[value]

    def holds(self, condition: Condition) -> str:
        return f"{self.read(condition.ref)} === {literal(condition.equals)}"

    def lane_list(self) -> str:
        return self._list(self.lane)

    def label(self, step: str) -> VariableKey:
        """The step's id, followed by the lane."""
        return self._joined((Const(step), *self.lane))

    def variable_key(self, variable: str) -> VariableKey:
        """A run has one state, so a local variable's key starts with its lane."""
        return self._joined((*self.lane[: self.variable_lanes.get(variable, 0)], Const(variable)))

    def pack(self, shape: Shape, given: dict[Ref, str] | None = None) -> str:
        values = [(given or {}).get(ref) or self.read(ref) for ref in shape]
        return values[0] if len(shape) == 1 else object_of(dict(zip(map(_key, shape), values, strict=True)))

    def declaring(self, *variables: str) -> Self:
        return replace(self, variable_lanes=self.variable_lanes | dict.fromkeys(variables, len(self.lane)))

    def inside(self, shape: Shape) -> Self:
        """At the start of a nested workflow whose input has this shape."""
        return replace(self, values=unpack(shape, "getInitData()"), incoming=unpack(shape, INPUT))

    def after(self, step_id: str = "", shape: Shape = ()) -> Self:
        """After an entry whose output has this shape."""
        values = self.values | unpack(shape, self.dialect.result_of(step_id))
        return replace(self, values=values, incoming=unpack(shape, INPUT))

    def _joined(self, parts: Sequence[Value]) -> VariableKey:
        texts = [part.value for part in parts if isinstance(part, Const)]
        if len(texts) == len(parts):
            return VariableKey(literal("/".join(texts)), "/".join(texts))
        return VariableKey(f'{self._list(parts)}.join("/")')

    def _list(self, parts: Sequence[Value]) -> str:
        if list(parts) == [CALLER_LANE]:
            return self.read(CALLER_LANE)
        return array_of(f"...{self.read(part)}" if part == CALLER_LANE else self.read(part) for part in parts)


def unpack(shape: Shape, packed: str) -> dict[Ref, str]:
    return {ref: packed if len(shape) == 1 else member(packed, f"?.{_key(ref)}") for ref in shape}


def _key(ref: Ref) -> str:
    if ref == CALLER_LANE:
        return "lane"
    return ref.name if ref.source == "output" else f"{ref.name}_{ref.source}"
