"""Compiles one graph: checks its nodes, nests the bodies, builds the steps and wires the edges."""

from collections.abc import Callable, Container
from typing import Any

from . import jsontext
from .conversion import coerce
from .cycles import edge_name, group_edges
from .errors import WorkflowError
from .nodes import conditions, services, simple, updates
from .plans import AskPlan, BodyPlan, CallPlan, LoopRunPlan, ParallelPlan
from .program import CALL_KINDS, CATCH, ONWARD, START_KIND_OF, Json, Node, Step, Variable, Workflow
from .references import Linker
from .shapes import expect, objects, optional
from .values import MISSING

MAX_NODES = 100_000
MAX_CONTAINER_NESTING = 64

_ENTRY_KINDS = ("workflowStart", "pluginInput")
_STEPS: dict[str, Callable[[Node, Linker], Step]] = {
    **dict.fromkeys(("userGuide", "pluginConfig", "systemConfig", "comment", "emptyNode"), simple.nothing),
    "workflowStart": simple.start,
    "loopRunStart": simple.start,
    "loopStart": simple.start,
    "pluginInput": simple.plugin_input,
    "pluginOutput": simple.plugin_output,
    "loopEnd": simple.loop_end,
    "loopRunBreak": simple.loop_break,
    "answerNode": simple.reply,
    "textEditor": simple.text_editor,
    "ifElseNode": conditions.if_else,
    "variableUpdate": updates.variable_update,
}
_PLANS: dict[str, Callable[[Node, Linker], object]] = {
    "formInput": AskPlan,
    "userSelect": AskPlan,
    "loopRun": LoopRunPlan,
    "loop": BodyPlan,
    "parallelRun": ParallelPlan,
    "appModule": CallPlan,
    "pluginModule": CallPlan,
}


def compile_workflow(raw: Json, app_ids: Container[str], strict: bool) -> tuple[Workflow, bytes, list[str]]:
    """Gives the workflow, the content that identifies it, and warnings."""
    raw_nodes = objects(expect(raw["nodes"], list, "nodes"), "nodes")
    raw_edges = objects(raw.get("edges"), "edges")
    nodes = _read_nodes(raw_nodes)
    raw_variables = _declared_variables(raw, nodes)
    content = _content(nodes, raw_edges, raw_variables)
    variables = _read_variables(raw_variables)
    linker = Linker(nodes, variables, strict)
    _nest(nodes, raw_nodes)
    for node in nodes.values():
        try:
            if node.kind in _PLANS and (node.kind not in CALL_KINDS or node.app_id in app_ids):
                node.plan = _PLANS[node.kind](node, linker)
            else:
                node.step = _STEPS.get(node.kind, services.service)(node, linker)
        except WorkflowError as error:
            raise WorkflowError(f"node {node.id!r}: {error}") from None
    _wire(nodes, raw_edges, linker.warnings)
    return Workflow(nodes, _entries(nodes), variables), content, linker.warnings


def _read_nodes(raw_nodes: list[Json]) -> dict[str, Node]:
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
    inputs = {}
    for declared in objects(raw.get("inputs"), "inputs"):
        key = _key(declared, "input")
        if type(declared.get("renderTypeList") or []) is not list:
            expect(declared["renderTypeList"], list, f"renderTypeList of input {key!r}")
        if "selectedTypeIndex" in declared:
            optional(declared["selectedTypeIndex"], int, f"selectedTypeIndex of input {key!r}")
        inputs[key] = declared
    kind, outputs = expect(raw.get("flowNodeType"), str, "flowNodeType"), objects(raw.get("outputs"), "outputs")
    node = Node(node_id, kind, optional(raw.get("name"), str, "name") or node_id, inputs, outputs)
    prefix = node_id.replace(".", "\\.") + "."
    for declared in outputs:
        key = _key(declared, "output")
        node.slots[key] = prefix + key
        if "defaultValue" in declared and declared.get("required"):
            node.defaults += ((prefix + key, coerce(declared["defaultValue"], declared.get("valueType") or "")),)
    if "catchError" in raw:
        node.catches = optional(raw["catchError"], bool, "catchError")
    if "pluginId" in raw:
        node.app_id = optional(raw["pluginId"], str, "pluginId")
    return node


def _key(declared: Json, what: str) -> str:
    key = declared.get("key")
    if type(key) is not str:
        key = expect(key, str, f"the key of each {what}")
    if type(declared.get("valueType") or "") is not str:
        expect(declared["valueType"], str, f"valueType of {what} {key!r}")
    return key


def _declared_variables(raw: Json, nodes: dict[str, Node]) -> list[Json]:
    """Older files keep them in the settings node."""
    declared = optional(raw.get("chatConfig"), dict, "chatConfig").get("variables")
    if declared is None:
        declared = next((node.literal("variables") for node in nodes.values() if node.kind == "userGuide"), None)
    return objects(declared, "chatConfig.variables")


def _read_variables(raw_variables: list[Json]) -> dict[str, Variable]:
    variables = {}
    for declared in raw_variables:
        key, value_type = _key(declared, "variable"), declared.get("valueType") or ""
        label = optional(declared.get("label"), str, f"label of variable {key!r}") or key
        variables[key] = Variable(key, label, value_type, coerce(declared.get("defaultValue", MISSING), value_type))
    return variables


def _content(nodes: dict[str, Node], raw_edges: list[Json], raw_variables: list[Json]) -> bytes:
    """What identifies the workflow, so not where its nodes are drawn. Encoding it also finds absurd values."""
    parts: dict[Any, Any] = {"edges": raw_edges, "chatConfig.variables": raw_variables}
    for node in nodes.values():
        values = [declared.get("value") for declared in node.inputs.values()]
        parts[node] = (node.id, node.kind, node.app_id, node.catches, node.slots, node.defaults, values)
    try:
        return jsontext.shallow_bytes(list(parts.values()))
    except ValueError as error:
        culprit = next(place for place, part in parts.items() if not jsontext.is_shallow([part]))
        place = f"node {culprit.id!r}" if isinstance(culprit, Node) else culprit
        raise WorkflowError(f"{place}: {error}") from None


def _nest(nodes: dict[str, Node], raw_nodes: list[Json]) -> None:
    """Give each container its body and start node."""
    containers = [node for node in nodes.values() if node.kind in START_KIND_OF]
    if not containers:
        return
    parent_ids = {raw["nodeId"]: raw.get("parentNodeId") for raw in raw_nodes}
    for container in containers:
        place = f"node {container.id!r}: childrenNodeIdList"
        for child_id in optional(container.literal("childrenNodeIdList"), list, place):
            child = nodes.get(child_id if type(child_id) is str else expect(child_id, str, f"each id in {place}"))
            # A list may also name the nodes of a nested body.
            if child and (child.container is None or parent_ids[child_id] == container.id):
                child.container = container
    bodies: dict[Node, list[Node]] = {container: [] for container in containers}
    for node in nodes.values():
        if node.container:
            bodies[node.container].append(node)
    for container, body in bodies.items():
        _check_nesting(container)
        start_kind = START_KIND_OF[container.kind]
        container.children = tuple(body)
        container.start = next((child for child in body if child.kind == start_kind), None)
        if container.start is None:
            raise WorkflowError(
                f"node {container.id!r}: the loop has no start: childrenNodeIdList names no {start_kind}"
            )


def _check_nesting(container: Node) -> None:
    outer = container.container
    for _ in range(MAX_CONTAINER_NESTING):
        if outer is None:
            return
        if outer is container:
            raise WorkflowError(f"node {container.id!r}: the loop is inside its own body")
        outer = outer.container
    raise WorkflowError(f"node {container.id!r}: loops are nested more than {MAX_CONTAINER_NESTING} deep")


def _wire(nodes: dict[str, Node], raw_edges: list[Json], warnings: list[str]) -> None:
    has_join = False
    for position, raw in enumerate(raw_edges):
        source_id, target_id, handle = raw.get("source"), raw.get("target"), raw.get("sourceHandle") or ""
        if not (type(source_id) is str and type(target_id) is str and type(handle) is str):
            source_id = expect(source_id, str, f"edges[{position}].source")
            target_id = expect(target_id, str, f"edges[{position}].target")
            expect(handle, str, f"edges[{position}].sourceHandle")
        if handle == "selectedTools" or raw.get("targetHandle") == "selectedTools":
            continue
        source, target = nodes.get(source_id), nodes.get(target_id)
        if source is None or target is None:
            warnings.append(f"edges[{position}] is dropped: there is no node {target_id if source else source_id!r}")
            continue
        branch = _branch(source, handle) if source.branches or "_catch-" in handle else ONWARD
        name = edge_name(source, branch)
        if name not in target.sources:
            has_join = has_join or bool(target.sources)
            target.sources[name] = source
            source.edges.append((branch, target, name))
    for node in nodes.values():
        if len(node.edges) == 1:
            branch, target, _ = node.edges[0]
            if branch == ONWARD and len(target.sources) == 1:
                node.successor = target
    # A cycle that can be reached has a node with a way in and a way back.
    if has_join:
        group_edges(nodes.values())


def _branch(source: Node, handle: str) -> str:
    if handle.startswith(f"{source.id}-source_catch-"):
        return CATCH
    branch = handle.removeprefix(f"{source.id}-source-")
    # An if skips every handle of its own but the one it takes; other nodes decline only the branches they have.
    return branch if branch in source.branches or (source.kind == "ifElseNode" and branch != handle) else ONWARD


def _entries(nodes: dict[str, Node]) -> tuple[Node, ...]:
    entries = tuple([node for node in nodes.values() if node.kind in _ENTRY_KINDS])
    if not entries:
        raise WorkflowError("nodes has no workflowStart or pluginInput node, so nothing would run")
    for start in (*entries, *[node.start for node in nodes.values() if node.start]):
        if start.sources:
            raise WorkflowError(f"node {start.id!r}: an edge leads into this start node, so it would never run")
    return entries
