"""Writes one `StateGraph`: its nodes, and its edges in the style that the `routing` option names."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopcheck.adapters.langgraph.compiler.program import ProgramDraft
from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, listed


class _WiredNode(NamedTuple):
    name: str
    action: str
    settings: str
    edge_to: str


class Wiring:
    """A graph is built from its end backwards. Nodes are named by expressions: `"task1"` in quotes, or `END`."""

    def __init__(self, program: ProgramDraft, name: str) -> None:
        self.program = program
        self.name = name
        self.by_command = program.options["routing"] == "command"
        self.tasks: list[str] = []
        self._functions: list[tuple[str, Sequence[str], str]] = []
        self._nodes: list[_WiredNode] = []
        self._edges: list[str] = []

    def define(self, name: str, body: Sequence[str], parameters: str = "state") -> None:
        """Functions are held back until `finish`, which writes them in the order in which they run."""
        self._functions.append((name, body, parameters))

    def add(self, name: str, after: str = "", action: str = "", settings: str = "") -> str:
        if after and self.program.options["routing"] == "conditional":
            self._choose(name, after)
            after = ""
        self._nodes.append(_WiredNode(name, action or name, settings, after))
        return constant(name)

    def join(self, sources: Sequence[str], target: str) -> None:
        self._edges.append(f"builder.add_edge({listed(sources)}, {target})")

    def _choose(self, name: str, choice: str) -> None:
        self._edges.append(f"builder.add_conditional_edges({constant(name)}, lambda state: {choice})")

    def idle(self, name: str, after: str = "", settings: str = "") -> str:
        self.define("do_nothing", ["return {}"])
        return self.add(name, after, "do_nothing", settings)

    def node(self, name: str, update: str, after: str, before: Sequence[str] = (), settings: str = "") -> str:
        if self.by_command:
            command = commas("" if update == "{}" else f"update={update}", f"goto={after}")
            self.define(name, [*before, f"return Command({command})"])
            return self.add(name, settings=settings)
        if update == "{}" and not before:
            return self.idle(name, after, settings)
        self.define(name, [*before, f"return {update}"])
        return self.add(name, after, settings=settings)

    def router(self, name: str, choice: str, update: str = "{}") -> str:
        """A node that goes on to wherever `choice` says. That sees `update` only if routing is not by command."""
        if self.by_command:
            return self.node(name, update, choice)
        self._choose(name, choice)
        return self.node(name, update, "")

    def finish(self, first: str, schemas: str = "", settings: str = "") -> None:
        if self.program.has_breakpoints:
            stops = {"interrupt_before": self.tasks[::2], "interrupt_after": self.tasks[1::2]}
            settings = commas(settings, *(f"{when}={constant(tasks)}" for when, tasks in stops.items() if tasks))
        for function in reversed(self._functions):
            self.program.define(*function)
        chains = list(self._chains())
        ends = (chain[-1] for chain in chains if chain[-1].edge_to not in ("", "END"))  # An edge to END does nothing.
        lines = [
            f"builder = StateGraph({commas('State', schemas)})",
            *map(_adding, chains),
            f"builder.add_edge(START, {first})",
            *(f"builder.add_edge({constant(end.name)}, {end.edge_to})" for end in ends),
            *reversed(self._edges),
            f"{self.name} = builder.compile({commas(settings, self.program.cache)})",
        ]
        self.program.definitions[self.name] = "\n".join(lines)

    def _chains(self) -> Iterator[list[_WiredNode]]:
        """The runs of nodes that `add_sequence` can add."""
        chain: list[_WiredNode] = []
        for node in reversed(self._nodes):
            if chain and (chain[-1].edge_to != constant(node.name) or chain[-1].settings or node.settings):
                yield chain
                chain = []
            chain.append(node)
        if chain:
            yield chain


def _adding(chain: list[_WiredNode]) -> str:
    if len(chain) == 1:
        return f"builder.add_node({commas(constant(chain[0].name), chain[0].action, chain[0].settings)})"
    nodes = (name if action == name else f"({constant(name)}, {action})" for name, action, _, _ in chain)
    return f"builder.add_sequence({listed(nodes)})"
