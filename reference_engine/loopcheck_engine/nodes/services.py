"""Nodes that the engine has no code for. An injected kind runs them; otherwise a stand-in takes their place."""

from typing import Any

from ..frame import Frame, NodeAction
from ..host import StandIn
from ..program import ONWARD, Json, Node
from ..references import Linker
from ..shapes import expect, objects
from ..values import MISSING

_TYPED_DEFAULTS: Json = {"number": 1, "boolean": True, "object": {}, "chatHistory": [], "datasetQuote": []}


def typed_outputs(node: Node) -> Json:
    """A value of the declared type for each output of a node that succeeds."""
    return {
        output.key: _typed_value(output.value_type, f"<{node.name}: {output.key}>")
        for output in node.outputs
        if output.role != "error" and output.key not in ("error", "system_error_text", "system_addOutputParam")
    } | dict(node.known_outputs)


def _typed_value(value_type: str, text: str) -> Any:
    if value_type.startswith("array"):
        return [_typed_value(value_type.removeprefix("array").lower(), text)]
    return _TYPED_DEFAULTS.get(value_type, text)


def service(node: Node, linker: Linker) -> NodeAction:
    node.is_service = True
    if node.kind == "classifyQuestion":
        agents = objects(node.literal("agents"), "agents")
        node.branches = tuple(expect(agent.get("key"), str, "the key of each class in agents") for agent in agents)
    reads = tuple([(key, linker.slot_read_by.get(read := linker.input(node, key), ""), read) for key in node.inputs])
    slots, defaults, kind = tuple(node.slots.items()), node.defaults, node.kind
    first_branch = node.branches[0] if node.branches else ONWARD

    # The hottest step, so `Linker.inputs` and `Node.write` are spelled out in it.
    def step(frame: Frame) -> tuple[str, float, Json]:
        outputs = frame.scope.outputs
        inputs = {}
        for key, slot, getter in reads:
            if slot in outputs:
                inputs[key] = outputs[slot]
            elif (value := getter(frame.scope)) is not MISSING:
                inputs[key] = value
        run = frame.request.engine.kinds.get(kind)
        if run is None:
            return _stand_in(frame, node, inputs, first_branch)
        result, points = run(node, inputs)
        if defaults:
            outputs.update(defaults)
        for key, slot in slots:
            if key in result and (value := result[key]) is not MISSING:
                outputs[slot] = value
        return first_branch, points, result

    return step


def _stand_in(frame: Frame, node: Node, inputs: Json, first_branch: str) -> tuple[str, float, Json]:
    source = frame.request.engine.stand_in
    supplied = (source(node, inputs) if source else None) or StandIn()
    if supplied.branch is not None and supplied.branch not in node.branches:
        raise ValueError(f"node {node.id!r} has no branch {supplied.branch!r}; it has {list(node.branches)}")
    branch, result = supplied.branch or first_branch, typed_outputs(node)
    if node.branches:
        result["cqResult"] = node.literal("agents")[node.branches.index(branch)].get("value")
    result.update(supplied.outputs)
    node.write(frame.scope.outputs, result)
    return branch, 0, {**result, "standIn": True}
