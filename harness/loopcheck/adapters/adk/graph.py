"""Writes a workflow as `Workflow` graphs, with a function for each node."""

from collections.abc import Iterator, Sequence

from loopcheck.adapters.adk import asking
from loopcheck.adapters.adk.agents import AgentWriter
from loopcheck.kit import END, START, Hooks, Node, Site, indent, lower, region
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Agent, Ask, Reply, Workflow


def graph_source(workflow: Workflow, options: Options) -> str:
    writer = _Writer(workflow, options)
    writer.graph("flow", START, None)
    return "\n".join([*writer.agents.lines, *writer.lines])


class _Writer(Hooks):
    """The scope is each node's input and output, or else the session's state."""

    def __init__(self, workflow: Workflow, options: Options) -> None:
        super().__init__()
        self._in_state = options["style"] == "graph-state"
        self._as_output = options["asking"] == "as-output"
        self._labels: dict[str, str] = {}
        """The label of each ask, by the expression for its answer."""
        self.agents = AgentWriter()
        self._nodes = lower(workflow, self, fork_calls=True)
        self.lines: list[str] = []

    def ask(self, step: Ask, site: Site) -> str:
        label = site.label(step.id)
        self._labels[asking.answer(label)] = label
        return asking.answer(label)

    def agent(self, step: Agent, site: Site) -> list[str]:
        self.agents.define(step, site.name(step.id))
        return []  # It is a node of its own.

    def reply(self, step: Reply, site: Site) -> str:
        return f"text = {step.id!r}"

    def graph(self, name: str, first: str, join: str | None) -> None:
        last = self._function(f"{name}_last", []) if join else END
        edges = [f'("START", {last if first == join else first})', *self._level(first, join, last)]
        self.lines.append(f"{name} = Workflow(name={name!r}, edges=[{', '.join(edges)}])")

    def _level(self, first: str, join: str | None, last: str) -> Iterator[str]:
        """Defines the nodes up to `join`, and yields their edges. Those that would reach `join` go to `last`."""
        for node in region(self._nodes, first, join) if first != join else ():
            if node.kind == "fork":
                yield from self._fork(node)
                continue
            leaving = node.name
            if node.kind == "agent" or (node.kind == "ask" and self._as_output):
                leaving = f"{node.name}_done"
                yield from self._detour(node, leaving)
            elif node.kind != "join":
                self._step(node)
            targets = [last if edge.target == join else edge.target for edge in node.exits]
            if len(targets) > 1:
                yield f"({leaving}, {{{', '.join(f'{n}: {to}' for n, to in enumerate(targets))}}})"
            elif targets:
                yield f"({leaving}, {targets[0]})"

    def _define(self, name: str, body: Sequence[str], decorator: str = "@node") -> str:
        self.lines += [decorator, f"def {name}(ctx, node_input):", *indent(body)]
        return name

    def _scope(self, received: str = "node_input") -> str:
        return "scope = ctx.state" if self._in_state else f"scope = dict({received})"

    def _function(
        self, name: str, code: Sequence[str], received: str = "node_input", *fields: str, decorator: str = "@node"
    ) -> str:
        sent = ["output=scope"] * (not self._in_state) + list(fields)
        leave = [f"return Event({', '.join(sent)})"] * bool(sent)
        return self._define(name, [self._scope(received), *code, *leave], decorator)

    def _step(self, node: Node) -> None:
        fields = ["message=text"] * (node.kind == "reply")
        if len(node.exits) > 1:
            routes = (f"{n} if {edge.when} else " if edge.when else str(n) for n, edge in enumerate(node.exits))
            fields.append(f"route={''.join(routes)}")
        labels = list(filter(None, (self._labels.get(line.partition(" = ")[2]) for line in node.code)))
        code = [*(line for label in labels for line in asking.unless_answered(label)), *node.code]
        decorator = "@node(rerun_on_resume=True)" if labels else "@node"
        self._function(node.name, code, "" if node.name == START else "node_input", *fields, decorator=decorator)

    def _detour(self, node: Node, back: str) -> Iterator[str]:
        """For an agent, and an ask whose answer is its output. Neither hands on the scope, so that goes round them."""
        name, way = node.name, [f"{node.name}_request"]
        sent = f"json.dumps({node.label})" if node.kind == "agent" else f"RequestInput(payload={node.label})"
        self._function(name, [])
        self._define(way[0], [self._scope(), f"return {sent}"])
        way += [f"{name}_agent"] * (node.kind == "agent")
        answer = "node_input"
        if not self._in_state:
            answer = f"node_input[{way[-1]!r}]"
            way.append(self._join_node(name))
            yield f"({name}, {way[-1]})"
        yield f"({name}, {', '.join(way)}, {back})"
        code = [line.replace(asking.answer(node.label), answer) for line in node.code]
        self._function(back, code, f"node_input[{name!r}]")

    def _join_node(self, name: str) -> str:
        self.lines.append(f"{name}_all = JoinNode(name='{name}_all')")
        return f"{name}_all"

    def _fork(self, fork: Node) -> Iterator[str]:
        name, join, first = fork.name, self._nodes[fork.exits[0].target], fork.branches[0]
        if not first.values:
            yield from self._call(fork, join)
            return
        if any(key.endswith(".item") for key in first.values):
            values = [branch.values for branch in fork.branches]
            self._define(name, [f"return [node_input | values for values in {values!r}]"])
            self.graph(f"{name}_body", first.target, join.name)
            yield f"({name}, node({name}_body, parallel_worker=True), {join.name})"
            ends = "node_input"
        else:
            self._function(name, fork.code)
            both, ends = self._join_node(name), "list(node_input.values())"
            for number, branch in enumerate(fork.branches):
                enter = self._function(f"{name}_enter{number}", [f"scope |= {branch.values!r}"])
                leave = self._function(f"{name}_leave{number}", [])
                yield f"({name}, {enter}, {leave if branch.target == join.name else branch.target})"
                yield from self._level(branch.target, join.name, leave)
                yield f"({leave}, {both})"
            yield f"({both}, {join.name})"
        self._function(join.name, [f"ends = {ends}", *join.code], f"{ends}[0]")

    def _call(self, fork: Node, join: Node) -> Iterator[str]:
        self._function(fork.name, fork.code)
        self.graph(f"{fork.name}_body", fork.branches[0].target, join.name)
        self._function(join.name, ["ends = [scope]", *join.code])
        yield f"({fork.name}, {fork.name}_body, {join.name})"
