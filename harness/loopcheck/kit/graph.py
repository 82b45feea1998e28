"""Lowers a workflow to nodes and edges, for a graph engine."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Final, Literal, NamedTuple, TypeAlias, assert_never

from loopcheck.kit import scope
from loopcheck.kit.hooks import Failure, Hooks, Leaf, statements
from loopcheck.kit.scope import Site, slot
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import (
    Agent,
    Ask,
    Attempt,
    Block,
    Call,
    Const,
    Fail,
    ForEach,
    If,
    Interview,
    Parallel,
    Repeat,
    Reply,
    Set,
    Step,
    Stop,
    Task,
    Workflow,
)

START: Final = "start"
END: Final = "end"
Scope: TypeAlias = dict[str, Json]
NodeKind: TypeAlias = Literal[
    "task", "ask", "interview", "reply", "set", "stop", "fail", "agent", "fork", "join", "control"
]


class Exit(NamedTuple):
    """An edge. The first whose condition holds is taken, and the last has none."""

    target: str
    when: str | None = None

    def holds(self, scope: Mapping[str, Json]) -> bool:
        return self.when is None or bool(eval(self.when, {"scope": scope}))


class Branch(NamedTuple):
    """One branch of a fork. It starts at `target` with `scope | values`."""

    target: str
    values: Scope


@dataclass(frozen=True)
class Node:
    name: str
    kind: NodeKind
    code: Sequence[str]
    """Statements that change `scope`. A join's also read `ends`, the last scopes of its branches in any order."""
    exits: Sequence[Exit]
    """A fork's one exit is its join."""
    label: str = "[]"
    """Source for the label of this execution. A join has that of its fork."""
    branches: Sequence[Branch] = ()
    """Of a fork, and of its join."""
    on_error: str | None = None
    """Where a failure here goes on, with the scope that this node was given. If None, it is not handled."""

    def run(self, scope: Mapping[str, Json], **names: object) -> Scope:
        """The scope after `code`, which finds `work`, `ask`, `say` and `ends` in `names`."""
        changed = dict(scope)
        exec("\n".join(self.code), {"scope": changed, "Failure": Failure, **names})
        return changed

    def label_in(self, scope: Mapping[str, Json]) -> list[Json]:
        return list(eval(self.label, {"scope": scope}))


def lower(workflow: Workflow, hooks: Hooks | None = None, *, fork_calls: bool = False) -> dict[str, Node]:
    """The nodes by name, from `START` to `END`. With `fork_calls`, a call is a fork of one branch, and not inlined."""
    lowering = _Lowering(workflow, hooks or Hooks(), fork_calls)
    lowering.add(Node(END, "control", (), ()))
    first = lowering.block(workflow.body, Site(), END, None)
    lowering.add(Node(START, "control", scope.declare(workflow.variables), [Exit(first)]))
    return _fused(dict(reversed(lowering.nodes.items())))


def region(nodes: Mapping[str, Node], first: str, join: str | None = None) -> list[Node]:
    """The nodes from `first` up to but without `join`, leaving out the branches of the forks among them."""
    names = [first]
    for name in names:
        for target in (*(edge.target for edge in nodes[name].exits), nodes[name].on_error):
            if target and target != join and target not in names:
                names.append(target)
    return [nodes[name] for name in names]


def _fused(nodes: dict[str, Node]) -> dict[str, Node]:
    """Makes one node of two control nodes that always run in a row."""
    entries = Counter(edge.target for node in nodes.values() for edge in node.exits)
    entries.update(branch.target for node in nodes.values() for branch in node.branches)
    entries.update(node.on_error for node in nodes.values() if node.on_error)
    for name in list(nodes):
        while (node := nodes.get(name)) and node.kind == "control" and len(node.exits) == 1:
            after = nodes[node.exits[0].target]
            if after.kind != "control" or after.name == END or entries[after.name] > 1:
                break
            nodes[name] = replace(node, code=[*node.code, *after.code], exits=nodes.pop(after.name).exits)
    return nodes


class _Lowering:
    """Works backwards: each method is told the node that comes `then`, and returns the name of its own first."""

    def __init__(self, workflow: Workflow, hooks: Hooks, fork_calls: bool) -> None:
        self.workflow = workflow
        self.hooks = hooks
        self.fork_calls = fork_calls
        self.nodes: dict[str, Node] = {}

    def add(self, node: Node) -> str:
        self.nodes[node.name] = node
        return node.name

    def control(self, name: str, code: Sequence[str], then: str) -> str:
        return self.add(Node(name, "control", code, [Exit(then)])) if code else then

    def block(self, block: Block, site: Site, then: str, handler: str | None) -> str:
        for step in reversed(block):
            then = self.step(step, site, then, handler)
        return then

    def step(self, step: Step, site: Site, then: str, handler: str | None) -> str:
        name = site.name(step.id)
        match step:
            case Fail():
                return self.leaf(step, site, then, then if step.caught else handler)
            case Task() | Ask() | Interview() | Reply() | Set() | Stop() | Agent():
                return self.leaf(step, site, then, None)
            case If():
                no, yes = (self.block(block, site, then, handler) for block in (step.otherwise, step.then))
                exits = [Exit(yes, scope.holds(step.condition))] * (yes != no) + [Exit(no)]
                return self.add(Node(name, "control", (), exits))
            case Parallel() | ForEach(concurrent=True):
                if not (branches := scope.branches(step)):
                    return self.control(name, ["ends = []", *scope.merge(step, self.workflow)], then)
                return self.fork(step, site, then, branches, [], scope.merge(step, self.workflow), None)
            case ForEach() | Repeat():
                return self.loop(step, site, then, handler)
            case Call():
                called = self.workflow.called_by(step)
                enter = scope.enter_call(step, called)
                if self.fork_calls:
                    leave = scope.leave_call(step, called, "ends[0]")
                    return self.fork(step, site, then, [(called.body, {})], enter, leave, handler)
                then = self.control(f"{name}_return", scope.leave_call(step, called), then)
                return self.control(name, enter, self.block(called.body, site.inside(step), then, handler))
            case Attempt():
                first = self.block(step.body, site, then, f"{name}_failed")
                if any(node.on_error == f"{name}_failed" for node in self.nodes.values()):
                    self.add(Node(f"{name}_failed", "control", scope.undo(step), [Exit(then)]))
                return self.control(name, scope.remember(step), first)
            case _:
                assert_never(step)

    def leaf(self, step: Leaf, site: Site, then: str, on_error: str | None) -> str:
        code = statements(step, site, self.hooks)
        return self.add(Node(site.name(step.id), step.kind, code, [Exit(then)], site.label(step.id), on_error=on_error))

    def loop(self, loop: scope.Loop, site: Site, then: str, handler: str | None) -> str:
        name, index = site.name(loop.id), slot(loop.id, "index")
        head = f"{name}_next"
        enter, advance = [*scope.enter_loop(loop), f"{index} = -1"], [f"{index} += 1"]
        if isinstance(loop, Repeat):
            more = f"{index} < {loop.limit}"
        else:
            items = scope.read(loop.items)
            if not isinstance(loop.items, Const):
                enter, items = [f"{slot(loop.id, 'items')} = {items}", *enter], slot(loop.id, "items")
            more = f"{index} < len({items})"
            advance += [f"if {more}:", f"    {slot(loop.id, 'item')} = {items}[{index}]"]
        last, early, keep = head, scope.ends_early(loop), scope.keep_result(loop)
        if early or keep:
            last = self.add(Node(f"{name}_done", "control", keep, [Exit(then, early)] * bool(early) + [Exit(head)]))
        first = self.block(loop.body, site.inside(loop), last, handler)
        self.add(Node(head, "control", advance, [Exit(first, more), Exit(then)]))
        return self.control(name, enter, head)

    def fork(
        self,
        step: Parallel | ForEach | Call,
        site: Site,
        then: str,
        blocks: Sequence[tuple[Block, Scope]],
        enter: Sequence[str],
        merge: Sequence[str],
        on_error: str | None,
    ) -> str:
        name, label = site.name(step.id), site.label(step.id)
        join = self.add(Node(f"{name}_join", "join", merge, [Exit(then)], label))
        inner = site if isinstance(step, Parallel) else site.inside(step)
        branches = [Branch(self.block(block, inner, join, None), values) for block, values in blocks]
        self.add(replace(self.nodes[join], branches=branches))
        return self.add(Node(name, "fork", enter, [Exit(join)], label, branches, on_error))
