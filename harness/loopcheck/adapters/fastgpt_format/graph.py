"""One app's nodes and edges while they are being laid down."""

from typing import TypeAlias

from loopcheck.adapters.fastgpt_format.nodes import Document, literal

Exits: TypeAlias = list[tuple[str, str]]
"""The node ids and source handles that lead to whatever comes next."""


class Graph:
    __slots__ = ("edges", "members", "nodes")

    def __init__(self) -> None:
        self.nodes: list[Document] = []
        self.edges: list[Document] = []
        self.members: list[str] = []
        """The ids of the nodes in the loop body that is being filled."""

    def add(self, after: Exits, node_id: str, kind: str, inputs: list[Document], outputs: list[Document]) -> Exits:
        """Add a node and the edges into it, and give its ordinary exit."""
        self.nodes.append({"nodeId": node_id, "flowNodeType": kind, "inputs": inputs, "outputs": outputs})
        self.members.append(node_id)
        for source, handle in after:
            self.edges.append({"source": source, "sourceHandle": handle, "target": node_id})
        return [(node_id, node_id + "-source-right")]

    def update(self, after: Exits, node_id: str, updates: list[Document], outputs: list[Document]) -> Exits:
        return self.add(after, node_id, "variableUpdate", [literal("updateList", updates)], outputs)

    def connect(self, after: Exits, target: str) -> None:
        self.edges += [{"source": source, "sourceHandle": handle, "target": target} for source, handle in after]

    def insert_update(self, first: str, node_id: str, updates: list[Document], outputs: list[Document]) -> None:
        """Put a `variableUpdate` node between `first` and the nodes that follow it."""
        for edge in self.edges:
            if edge["source"] == first:
                edge["source"], edge["sourceHandle"] = node_id, node_id + "-source-right"
        self.update([(first, first + "-source-right")], node_id, updates, outputs)

    def catch(self) -> Exits:
        """Make the latest node catch its errors, and give the exit that it then takes."""
        node = self.nodes[-1]
        node["catchError"] = True
        return [(node["nodeId"], node["nodeId"] + "-source_catch-right")]


def branch(node_id: str, handle: str) -> Exits:
    return [(node_id, f"{node_id}-source-{handle}")]
