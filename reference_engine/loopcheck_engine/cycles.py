"""Finds a graph's cycles and, from them, the groups of incoming edges that can each start a node."""

from collections.abc import Collection, Iterator

from .program import CATCH, Node

BRANCH_KINDS = frozenset({"ifElseNode", "userSelect", "classifyQuestion"})


def group_edges(nodes: Collection[Node]) -> None:
    """Set `on_cycle` and `groups`. A node without `groups` waits for all its incoming edges."""
    finish_order, back_edges = _walk(nodes)
    if not back_edges:
        return
    _mark_cycles(finish_order)
    nearest = _nearest_branches(nodes)
    for node in nodes:
        if node.on_cycle and len(node.sources) > 1:
            groups: dict[tuple[bool, str | None], list[str]] = {}
            for name, source in node.sources.items():
                branch = name if source.kind in BRANCH_KINDS else nearest.get(source)
                groups.setdefault(((name, node) in back_edges, branch), []).append(name)
            node.groups = tuple(map(tuple, groups.values()))


def _walk(nodes: Collection[Node]) -> tuple[list[Node], set[tuple[str, Node]]]:
    """Depth first from the nodes with no incoming edge. Gives the order in which nodes ended, and the back edges."""
    on_path: dict[Node, bool] = {}
    finish_order: list[Node] = []
    back_edges: set[tuple[str, Node]] = set()
    for root in sorted(nodes, key=lambda node: bool(node.sources)):
        if root in on_path:
            continue
        on_path[root] = True
        path: list[tuple[Node, Iterator[tuple[str, Node, str]]]] = [(root, iter(root.edges))]
        while path:
            node, edges = path[-1]
            for _, target, name in edges:
                if target not in on_path:
                    on_path[target] = True
                    path.append((target, iter(target.edges)))
                    break
                if on_path[target]:
                    back_edges.add((name, target))
            else:
                path.pop()
                on_path[node] = False
                finish_order.append(node)
    return finish_order, back_edges


def _mark_cycles(finish_order: list[Node]) -> None:
    """The second pass of Kosaraju's algorithm: walking backwards from each root collects its component."""
    seen: set[Node] = set()
    for root in reversed(finish_order):
        if root in seen:
            continue
        seen.add(root)
        component = [root]
        for node in component:
            fresh = set(node.sources.values()) - seen
            seen |= fresh
            component.extend(fresh)
        if len(component) > 1 or root in root.sources.values():
            for node in component:
                node.on_cycle = True


def _nearest_branches(nodes: Collection[Node]) -> dict[Node, str]:
    """For each node downstream of a branch node, the name of the edge by which the nearest one leads to it."""
    order = [node for node in nodes if node.kind in BRANCH_KINDS]
    distance = dict.fromkeys(order, 0)
    nearest: dict[Node, str] = {}
    for node in order:
        for _, target, _ in node.edges:
            if target not in distance:
                distance[target] = distance[node] + 1
                order.append(target)
        for name, source in node.sources.items():
            if distance.get(source) == distance[node] - 1:
                nearest[node] = nearest.get(source, name)
                break
    return nearest


def edge_name(source: Node, branch: str) -> str:
    return f"{source.id}>{'!' if branch == CATCH else branch}"
