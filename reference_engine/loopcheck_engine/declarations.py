"""Reads a file's nodes and variables, checking their types.

This runs for every field of every node, so a check calls `expect` only once it is known to fail.
"""

from .conversion import coerce
from .errors import WorkflowError
from .program import Json, Node, Variable
from .shapes import expect, objects, optional
from .values import MISSING, to_number

MAX_NODES = 100_000


def read_nodes(raw_nodes: list[Json]) -> dict[str, Node]:
    if len(raw_nodes) > MAX_NODES:
        raise WorkflowError(f"nodes has {len(raw_nodes)} entries, more than the limit of {MAX_NODES}")
    nodes: dict[str, Node] = {}
    for position, raw in enumerate(raw_nodes):
        node_id = raw.get("nodeId")
        if type(node_id) is not str:
            node_id = expect(node_id, str, f"nodes[{position}].nodeId")
        if node_id in nodes:
            raise WorkflowError(f"nodes[{position}]: the id {node_id!r} is used by an earlier node too")
        try:
            nodes[node_id] = _read_node(node_id, raw)
        except WorkflowError as error:
            raise WorkflowError(f"node {node_id!r}: {error}") from None
    return nodes


def _read_node(node_id: str, raw: Json) -> Node:
    kind, name = raw.get("flowNodeType"), raw.get("name") or node_id
    if type(kind) is not str or type(name) is not str:
        kind, name = expect(kind, str, "flowNodeType"), expect(name, str, "name")
    inputs, outputs = raw.get("inputs"), raw.get("outputs")
    node = Node(node_id, kind, name)
    if inputs != []:
        _read_inputs(node, objects(inputs, "inputs"))
    if outputs != []:
        _read_outputs(node, objects(outputs, "outputs"))
    if "catchError" in raw:
        node.catches = optional(raw["catchError"], bool, "catchError")
    if "pluginId" in raw:
        node.app_id = optional(raw["pluginId"], str, "pluginId")
    return node


def _read_inputs(node: Node, inputs: list[Json]) -> None:
    for declared in inputs:
        key = declared.get("key")
        if type(key) is not str or type(declared.get("valueType", "")) is not str:
            key = _checked_key(declared, "input")
        if type(declared.get("renderTypeList", [])) is not list:
            optional(declared["renderTypeList"], list, f"renderTypeList of input {key!r}")
        if "selectedTypeIndex" in declared and not _reads_as_index(declared["selectedTypeIndex"]):
            expect(declared["selectedTypeIndex"], int, f"selectedTypeIndex of input {key!r}")
        node.inputs[key] = declared


def _reads_as_index(value: object) -> bool:
    """JavaScript indexes with `1.0` and `"1"` as with `1`."""
    return not isinstance(value, (bool, list, dict)) and type(to_number(value)) is int


def _read_outputs(node: Node, outputs: list[Json]) -> None:
    prefix = node.id.replace(".", "\\.") + "."
    for declared in outputs:
        key = declared.get("key")
        if type(key) is not str or type(declared.get("valueType", "")) is not str:
            key = _checked_key(declared, "output")
        output_id = declared.get("id") or key
        if type(output_id) is not str:
            expect(output_id, str, f"the id of output {key!r}")
        node.declared_outputs.setdefault(output_id, declared)
        node.slots[key] = prefix + key
        if "defaultValue" in declared and declared.get("required"):
            node.defaults += ((prefix + key, coerce(declared["defaultValue"], declared.get("valueType") or "")),)


def _checked_key(declared: Json, what: str) -> str:
    key = expect(declared.get("key"), str, f"the key of each {what}")
    optional(declared.get("valueType"), str, f"valueType of {what} {key!r}")
    return key


def declared_variables(raw: Json, nodes: dict[str, Node]) -> list[Json]:
    """Older files keep them in the settings node."""
    declared = optional(raw.get("chatConfig"), dict, "chatConfig").get("variables")
    if declared is None:
        declared = next((node.literal("variables") for node in nodes.values() if node.kind == "userGuide"), None)
    return objects(declared, "chatConfig.variables")


def read_variables(raw_variables: list[Json]) -> dict[str, Variable]:
    variables = {}
    for declared in raw_variables:
        key, value_type = _checked_key(declared, "variable"), declared.get("valueType") or ""
        label = optional(declared.get("label"), str, f"label of variable {key!r}") or key
        variables[key] = Variable(key, label, value_type, coerce(declared.get("defaultValue", MISSING), value_type))
    return variables
