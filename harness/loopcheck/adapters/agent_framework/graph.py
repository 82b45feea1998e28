"""Writes a workflow for `WorkflowBuilder`: the edges between its executors, and its sub-workflows."""

from collections.abc import Iterator
from typing import Final

from loopcheck.adapters.agent_framework import agents
from loopcheck.adapters.agent_framework.executors import ExecutorHooks, class_name, executor_class, shared_executors
from loopcheck.kit import END, START, Branch, Node, indent, lower, region
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

# The default of 100 supersteps counts over all resumes.
_SETTINGS: Final = "max_iterations=10**6, intermediate_output_from='all_other'"


def graph_source(workflow: Workflow, options: Options, ledger: bool) -> str:
    hooks = ExecutorHooks(ledger)
    nodes = lower(workflow, hooks, fork_calls=options["style"] != "graph")
    classes = [agents.SHARED] if hooks.scripts else []
    for node in nodes.values():
        if node.name != END:
            classes += hooks.scripts.get(node.name) or executor_class(node)
    wiring = _Wiring(nodes, options)
    lines = wiring.workflow(START, END, "", {}, "name=run, checkpoint_storage=storage, ")
    return "\n".join([shared_executors(options), *classes, *wiring.functions, "def build(run, storage):", *lines])


class _Wiring:
    """A fan-in waits for distinct executors, so each branch has instances of its own, told apart by a `suffix`."""

    def __init__(self, nodes: dict[str, Node], options: Options) -> None:
        self._nodes = nodes
        self._style, self._routing = options["style"], options["routing"]
        self.functions: list[str] = []

    def workflow(self, first: str, last: str, suffix: str, values: object, settings: str = "") -> list[str]:
        lines = [f"first, last = Pass('first', {values!r}), Output('last')"]
        lines += [f"builder = WorkflowBuilder({settings}start_executor=first, output_from=[last], {_SETTINGS})"]
        return indent([*lines, *self._region(first, last, suffix, "first", "last"), "return builder.build()"])

    def _region(self, first: str, last: str, suffix: str, source: str, sink: str) -> Iterator[str]:
        nodes = region(self._nodes, first, last) if first != last else []
        names = {node.name: node.name + suffix for node in nodes} | {last: sink}
        for node in nodes:
            maker = "Prompt" if node.kind == "agent" else class_name(node)
            yield f"{names[node.name]} = {maker}({names[node.name]!r})"
        yield f"builder.add_edge({source}, {names[first]})"
        for node in nodes:
            yield from self._fork(node, suffix) if node.kind == "fork" else self._edges(node, names)

    def _edges(self, node: Node, names: dict[str, str]) -> Iterator[str]:
        name, targets = names[node.name], [names[edge.target] for edge in node.exits]
        if node.kind == "agent":
            agent = f"scripted_agent('{name}_model', {node.name}_script)"
            yield f"builder.add_chain([{name}, {agent}, Conclusion('{name}_end'), {targets[0]}])"
            return
        if len(targets) == 1:
            yield f"builder.add_edge({name}, {targets[0]})"
            return
        (yes, no), when = targets, node.exits[0].when
        if self._routing == "switch":
            yield f"builder.add_switch_case_edge_group({name}, [Case(lambda scope: {when}, {yes}), Default({no})])"
        else:
            yield f"builder.add_edge({name}, {yes}, lambda scope: {when})"
            yield f"builder.add_edge({name}, {no}, lambda scope: not ({when}))"

    def _fork(self, fork: Node, suffix: str) -> Iterator[str]:
        join, heads, tails = fork.exits[0].target, [], []
        for number, branch in enumerate(fork.branches):
            inner = f"{suffix}_{number}"
            heads.append(head := f"{fork.name}_branch{inner}")
            if self._style == "graph":
                tails.append(tail := f"{head}_end")
                yield f"{head}, {tail} = Pass({head!r}, {branch.values!r}), Pass({tail!r})"
                yield from self._region(branch.target, join, inner, head, tail)
            else:
                tails.append(head)
                yield from self._sub_workflow(head, branch, join, inner)
        if len(heads) == 1:
            yield f"builder.add_edge({fork.name}{suffix}, {heads[0]}).add_edge({tails[0]}, {join}{suffix})"
        else:
            yield f"builder.add_fan_out_edges({fork.name}{suffix}, [{', '.join(heads)}])"
            yield f"builder.add_fan_in_edges([{', '.join(tails)}], {join}{suffix})"

    def _sub_workflow(self, name: str, branch: Branch, join: str, suffix: str) -> Iterator[str]:
        body = self.workflow(branch.target, join, suffix, branch.values)
        self.functions += [f"def build_{name}():", *body]
        relayed = self._style == "relayed"
        yield f"{name} = WorkflowExecutor(build_{name}(), {name!r}, propagate_request={not relayed})"
        if relayed:
            yield f"if SubWorkflowRequestMessage in {name}.output_types:"
            yield f"    relay = Relay('{name}_relay')"
            yield f"    builder.add_edge({name}, relay).add_edge(relay, {name})"
