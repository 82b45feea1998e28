"""Compiles a node's inputs into functions that read their values from a scope."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from .conversion import UNTYPED, cast, coerce
from .errors import WorkflowError
from .frame import Getter, ValueScope
from .program import VARIABLES, Json, Node, Variable
from .templates import compile_template
from .values import MISSING, to_number

SYSTEM_VARIABLES: Json = {
    "userId": "",
    "appId": "",
    "chatId": "",
    "responseChatItemId": "",
    "histories": [],
    "cTime": "",
}


def constant(value: Any) -> Getter:
    return lambda scope: value


def is_pair(value: Any) -> bool:
    return (
        type(value) is list
        and len(value) == 2
        and type(value[0]) is str
        and (type(value[1]) is str or value[1] is None)
    )


def is_reference_mode(declared: Json) -> bool:
    mode = declared.get("selectedType")
    if mode is None:
        modes, index = declared.get("renderTypeList") or (), declared.get("selectedTypeIndex") or 0
        if type(index) is not int:
            index = int(to_number(index))
        mode = modes[index] if 0 <= index < len(modes) else None
    return bool(mode == "reference")


class Linker:
    """Resolves the names of one workflow."""

    def __init__(self, nodes: Mapping[str, Node], variables: Mapping[str, Variable], strict: bool) -> None:
        self.nodes = nodes
        self.variables = variables
        self.strict = strict
        self.warnings: list[str] = []
        self.slot_read_by: dict[Getter, str] = {}
        """The getters that give an output as it is. A hot step can look it up without the call."""

    def input(self, node: Node, key: str) -> Getter:
        """An input's value: referenced, expanded or literal, and then coerced."""
        declared = node.inputs.get(key)
        if declared is None:
            return constant(MISSING)
        value, value_type = declared.get("value", MISSING), declared.get("valueType") or ""
        if type(value) is list and is_reference_mode(declared):
            getter = self.reference(value, node, key)
        elif type(value) is str and "{{" in value:
            getter = self.template(value)
            if value_type == "string":
                return getter
        else:
            return constant(value if value_type in UNTYPED else coerce(value, value_type))
        if value_type in UNTYPED:
            return getter
        return lambda scope: coerce(getter(scope), value_type)

    def inputs(self, node: Node) -> Callable[[ValueScope], Json]:
        """All inputs by key. The missing ones are left out."""
        getters = [(key, self.input(node, key)) for key in node.inputs]
        return lambda scope: {key: value for key, getter in getters if (value := getter(scope)) is not MISSING}

    def reference(self, value: Any, node: Node, key: str) -> Getter:
        """A reference, or a list of them. Anything else is a literal."""
        if is_pair(value):
            return self._pair(value, node, key)
        if type(value) is list and value and all(map(is_pair, value)):
            return _flattened([self._pair(pair, node, key) for pair in value])
        return constant(value)

    def template(self, text: str) -> Getter:
        return compile_template(text, self)

    def target(self, pair: list[str], node: Node, key: str) -> Node | None:
        """The node that a pair names. The editor saves a reference that was never chosen with an empty name."""
        target = self.nodes.get(pair[0])
        if target is None and pair[0]:
            problem = f"input {key!r} refers to node {pair[0]!r}, which does not exist"
            if self.strict:
                raise WorkflowError(problem)
            self.warnings.append(f"node {node.id!r}: {problem}")
        return target

    def _pair(self, pair: list[str], node: Node, key: str) -> Getter:
        if pair[0] == VARIABLES:
            return _variable(pair[1])
        target = self.target(pair, node, key)
        if target is None:
            return constant(pair)
        output = target.declared_outputs.get(pair[1])
        if output is None:
            self.warnings.append(f"node {node.id!r}: input {key!r} refers to {pair[1]!r}, no output of {target.id!r}")
            return constant(MISSING)
        slot = target.slots[output["key"]]

        def read(scope: ValueScope) -> Any:
            return scope.outputs[slot] if slot in scope.outputs else scope.read(slot)

        self.slot_read_by[read] = slot
        return read

    def variable_placeholder(self, key: str) -> Getter:
        """An unknown key stays as it was written."""
        written = "{{" + key + "}}"
        return _variable(key) if key in SYSTEM_VARIABLES else lambda scope: scope.variables.get(key, written)

    def output_placeholder(self, node_id: str, output_id: str) -> Getter:
        if node_id == VARIABLES:
            return _variable(output_id)
        node = self.nodes.get(node_id)
        output = node.declared_outputs.get(output_id) if node else None
        if node is None or output is None:
            return constant(MISSING)
        slot, value_type = node.slots[output["key"]], output.get("valueType") or ""
        if not value_type:
            return lambda scope: scope.read(slot)
        return lambda scope: cast(scope.read(slot), value_type)


def _variable(key: str) -> Getter:
    if key == "cTime":
        return lambda scope: scope.system.get(key) or time.strftime("%Y-%m-%d %H:%M:%S %A")
    if key in SYSTEM_VARIABLES:
        return lambda scope: scope.system.get(key, SYSTEM_VARIABLES[key])
    return lambda scope: scope.variables.get(key, MISSING)


def _flattened(getters: list[Getter]) -> Getter:
    def read(scope: ValueScope) -> list[Any]:
        values: list[Any] = []
        for getter in getters:
            value = getter(scope)
            if isinstance(value, list):
                values += value
            elif value is not MISSING:
                values.append(value)
        return values

    return read
