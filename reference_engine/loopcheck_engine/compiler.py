"""Compiles one graph: checks its nodes, nests the bodies, builds the steps and wires the edges."""

from collections.abc import Callable, Container
from typing import Any

from . import jsontext
from .cycles import edge_name, group_edges
from .declarations import declared_variables, read_nodes, read_variables
from .errors import WorkflowError
from .frame import NodeAction
from .nodes import conditions, services, simple, updates
from .plans import AskPlan, BodyPlan, CallPlan, LoopRunPlan, ParallelPlan
from .program import CALL_KINDS, CATCH, ONWARD, START_KIND_OF, App, Json, Node
from .references import Linker
from .shapes import expect, objects, optional
from .values import MISSING

MAX_CONTAINER_NESTING = 64

_ENTRY_KINDS = ("workflowStart", "pluginInput")
_STEPS: dict[str, Callable[[Node, Linker], NodeAction]] = {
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


def compile_workflow(raw: Json, app_ids: Container[str], strict: bool) -> tuple[App, bytes, list[str]]:
    """Gives the workflow, the content that identifies it, and warnings."""
    raw_nodes = objects(expect(raw["nodes"], list, "nodes"), "nodes")
    raw_edges = objects(raw.get("edges"), "edges")
    nodes = read_nodes(raw_nodes)
    raw_variables = declared_variables(raw, nodes)
    content = _content(nodes, raw_edges, raw_variables)
    variables = read_variables(raw_variables)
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
    return App(nodes, _entries(nodes), variables, dict.fromkeys(variables, MISSING)), content, linker.warnings


def _content(nodes: dict[str, Node], raw_edges: list[Json], raw_variables: list[Json]) -> bytes:
    """What identifies the workflow, so not where its nodes are drawn. Encoding it also finds absurd values."""
    parts: list[Any] = [raw_edges, raw_variables]
    for node in nodes.values():
        part = [node.id, node.kind, node.app_id, node.catches, node.defaults, *node.slots]
        for declared in node.inputs.values():
            part.append(declared.get("value"))
        parts.append(part)
    try:
        return jsontext.shallow_bytes(parts)
    except ValueError as error:
        places = ["edges", "chatConfig.variables", *[f"node {node_id!r}" for node_id in nodes]]
        place = next(place for place, part in zip(places, parts, strict=True) if not jsontext.is_shallow([part]))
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
