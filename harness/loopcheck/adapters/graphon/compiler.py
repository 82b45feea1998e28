"""Turns a workflow into a graphon graph: nodes, edges and what its variable pool begins with."""

from dataclasses import dataclass, field, replace
from typing import Any, Final, TypeAlias

from loopcheck.adapters.graphon.typed import TYPED_OUTPUT
from loopcheck.adapters.graphon.variables import variable_types
from loopcheck.errors import AdapterError
from loopcheck_strategies.analysis import added_to_lane, refs_read, variables_written
from loopcheck_strategies.case import Options
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import (
    Ask,
    Attempt,
    Block,
    Condition,
    Const,
    Fail,
    ForEach,
    If,
    Parallel,
    Ref,
    Repeat,
    Reply,
    Set,
    Step,
    Stop,
    Task,
    Value,
    Workflow,
    walk,
)

Selector: TypeAlias = list[str]
Exits: TypeAlias = list[tuple[str, str]]
"""The nodes, each with a source handle, from which edges lead to whatever comes next."""

_ERROR_STRATEGIES: Final[dict[str, dict[str, Any]]] = {
    "fail-branch": {"error_strategy": "fail-branch"},
    "default-value": {"error_strategy": "default-value"},
    "retry": {"error_strategy": "fail-branch", "retry_config": {"retry_enabled": True, "max_retries": 1}},
}


@dataclass(frozen=True)
class _Scope:
    container: str = ""
    lane: tuple[Selector, ...] = ()
    holders: dict[str, str] = field(default_factory=dict)
    """The loop that holds each variable here. Any other is a conversation variable."""
    latest: str = ""
    """The nearest task or ask before this place, which a reply may quote."""

    def selector(self, ref: Ref) -> Selector:
        if ref.source == "variable":
            return [self.holders.get(ref.name, "conversation"), ref.name]
        return [ref.name, "value" if ref.source == "output" else ref.source]


class Graph:
    """Each step's method adds its nodes after the given exits, and returns its own."""

    def __init__(self, workflow: Workflow, options: Options) -> None:
        self.options = options
        self.quoting = options["replies"] == "quoting"
        self.unquoted: set[str] = set()
        self.types = variable_types(workflow)
        self.nodes: dict[str, dict[str, Any]] = {}
        self.edges: list[tuple[str, str, str]] = []
        self.pool = {("conversation", name): value for name, value in workflow.variables.items()}
        self.iterations = {step.id for step in workflow.steps() if isinstance(step, ForEach)}
        tasks = (step for step in workflow.steps() if isinstance(step, Task) and options["carrier"] != "json")
        self.wrapped = {Ref("output", step.id) for step in tasks}
        """The outputs that tasks read in their typed form."""
        self.block(workflow.body, self.node("start", "start", [], _Scope()), _Scope())
        self.host_kinds = sorted({data["type"] for data in self.nodes.values()} & {"task", "fail", "write"})
        self.has_select = any("actions" in data for data in self.nodes.values())

    def node(self, name: str, kind: str, after: Exits, scope: _Scope, **data: Any) -> Exits:
        self.nodes[name] = {"type": kind, **({"container_id": scope.container} if scope.container else {}), **data}
        self.edges += [(tail, handle, name) for tail, handle in after]
        return [(name, "source")]

    def selector(self, ref: Ref, scope: _Scope) -> Selector:
        if ref.source == "output" and ref.name in self.iterations:
            return [ref.name, "output"]
        return scope.selector(ref)

    def value(self, step_id: str, value: Value, scope: _Scope) -> Selector:
        """Where to read the value. A constant becomes an environment variable."""
        if isinstance(value, Ref):
            return self.selector(value, scope)
        self.pool["env", step_id] = value.value
        return ["env", step_id]

    def condition(self, condition: Condition, scope: _Scope) -> dict[str, Any]:
        operator = "is" if isinstance(condition.equals, str) else "="
        return _comparison(self.selector(condition.ref, scope), operator, str(condition.equals))

    def block(self, block: Block, after: Exits, scope: _Scope) -> Exits:
        for step in block:
            after = self.step(step, after, scope)
            if self.quoting and isinstance(step, Task | Ask):
                scope = replace(scope, latest=step.id)
                self.unquoted.add(step.id)
        return after

    def step(self, step: Step, after: Exits, scope: _Scope) -> Exits:
        lane = {"lane": list(scope.lane)} if scope.lane else {}
        match step:
            case Task():
                reads = [
                    [ref.name, TYPED_OUTPUT] if ref in self.wrapped else self.selector(ref, scope) for ref in step.reads
                ]
                return self.node(step.id, "task", after, scope, reads=reads, tokens=step.points, **lane)
            case Ask():
                actions = {"actions": list(step.options)} if step.options else {}
                self.node(step.id, "human-input", after, scope, **actions, **lane)
                return [(step.id, handle) for handle in dict.fromkeys(step.options or ["submit"])]
            case Reply():
                return self.node(step.id, "answer", after, scope, answer=step.id + self.quote(scope.latest))
            case Stop():
                return self.node(step.id, "loop-end", after, scope)
            case Set():
                return self.assign(step, after, scope)
            case Fail():
                return self.fail(step, after, scope)
            case If():
                return self.branch(step, after, scope)
            case Parallel():
                return [end for branch in step.branches for end in self.block(branch, after, scope)]
            case ForEach():
                return self.for_each(step, after, scope)
            case Repeat():
                return self.repeat(step, after, scope)
            case Attempt():
                return self.attempt(step, after, scope)
        raise AdapterError(f"graphon has no {step.kind} step")

    def quote(self, step_id: str) -> str:
        """A template for the step's output. graphon streams a text to only one answer, with or without a pause."""
        if step_id not in self.unquoted:
            return ""
        self.unquoted.remove(step_id)
        return " {{#" + step_id + ".value#}}"

    def assign(self, step: Set, after: Exits, scope: _Scope) -> Exits:
        target, value = scope.selector(Ref("variable", step.variable)), step.value
        if isinstance(value, Const) and not isinstance(value.value, list | None):
            item = _operation(target, "+=" if step.add else "set", "constant", value.value)
            return self.node(step.id, "assigner", after, scope, items=[item])
        return self.copy(step.id, self.value(step.id, value, scope), target, after, scope, add=step.add)

    def copy(
        self, name: str, source: Selector, target: Selector, after: Exits, scope: _Scope, *, add: bool = False
    ) -> Exits:
        if add or self.types[target[1]] is None:
            return self.node(name, "write", after, scope, variable=target, value=source, add=add)
        item = _operation(target, "over-write", "variable", source)
        return self.node(name, "assigner", after, scope, items=[item])

    def fail(self, step: Fail, after: Exits, scope: _Scope) -> Exits:
        strategy = _ERROR_STRATEGIES[self.options["caught_fail"]] if step.caught else {}
        exits = self.node(step.id, "fail", after, scope, **strategy)
        return [(step.id, "fail-branch")] if strategy.get("error_strategy") == "fail-branch" else exits

    def branch(self, step: If, after: Exits, scope: _Scope) -> Exits:
        case = {"case_id": "true", "logical_operator": "and", "conditions": [self.condition(step.condition, scope)]}
        self.node(step.id, "if-else", after, scope, cases=[case])
        then = self.block(step.then, [(step.id, "true")], scope)
        return then + self.block(step.otherwise, [(step.id, "false")], scope)

    def container(self, step: ForEach | Repeat | Attempt, kind: str, after: Exits, scope: _Scope, **data: Any) -> Exits:
        """Add a loop or an iteration, and return the way into its body."""
        title = {"title": "attempt"} if isinstance(step, Attempt) else {}
        self.node(step.id, kind, after, scope, **title, start_node_id=f"{step.id}_start", **data)
        return self.node(f"{step.id}_start", f"{kind}-start", [], _Scope(step.id))

    def for_each(self, step: ForEach, after: Exits, scope: _Scope) -> Exits:
        item = [step.id, "item"]
        lane = (*scope.lane, *(self.value(step.id, part, scope) for part in added_to_lane(step)))
        inner = replace(scope, container=step.id, lane=lane)
        data = {
            "iterator_selector": self.value(step.id, step.items, scope),
            "output_selector": self.selector(step.result, inner) if step.result else item,
            "flatten_output": False,
            **({"is_parallel": True, "parallel_nums": self.options["parallel_nums"]} if step.concurrent else {}),
        }
        self.block(step.body, self.container(step, "iteration", after, scope, **data), inner)
        return [(step.id, "source")]

    def repeat(self, step: Repeat, after: Exits, scope: _Scope) -> Exits:
        held = sorted(variables_written(step.body)) if self.options["variables"] == "loop" else []
        inner, variables = self.hold(step.id, held, scope)
        index = [step.id, "index"]
        conditions = [self.condition(step.until, inner)] if step.until else []
        # graphon also tests break conditions before the first pass, when only the body's outputs are still missing.
        tested_early = step.until and step.until.ref.name not in {inside.id for inside in walk(step.body)}
        if tested_early:
            conditions.insert(0, _comparison(index, "≥", "0"))
        counted = tested_early or Ref("index", step.id) in refs_read(step.body)
        if counted:
            variables.append({"label": "index", "var_type": "number", "value_type": "constant", "value": -1})
        entry = self.container(step, "loop", after, scope, **_loop(step.limit, variables, conditions))
        if counted:
            count = _operation(index, "+=", "constant", 1)
            entry = self.node(f"{step.id}_count", "assigner", entry, inner, items=[count])
        self.block(step.body, entry, inner)
        return self.release(step.id, held, scope)

    def attempt(self, step: Attempt, after: Exits, scope: _Scope) -> Exits:
        held = sorted(variables_written(step.body))
        inner, variables = self.hold(step.id, held, scope)
        if self.options["attempt"] == "iteration" and not held:
            data = {
                "iterator_selector": self.value(step.id, Const(["once"]), scope),
                "output_selector": [step.id, "item"],
                "error_handle_mode": "continue-on-error",
            }
            self.block(step.body, self.container(step, "iteration", after, scope, **data), inner)
            return [(step.id, "source")]
        entry = self.container(step, "loop", after, scope, error_strategy="fail-branch", **_loop(1, variables, []))
        self.block(step.body, entry, inner)
        return [*self.release(step.id, held, scope), (step.id, "fail-branch")]

    def hold(self, loop: str, names: list[str], scope: _Scope) -> tuple[_Scope, list[dict[str, Any]]]:
        """The scope of a loop's body, and loop variables that start as copies of the named variables."""
        variables = [
            {
                "label": name,
                "var_type": self.types[name] or "object",  # graphon checks only a constant against this.
                "value_type": "variable",
                "value": scope.selector(Ref("variable", name)),
            }
            for name in names
        ]
        return replace(scope, container=loop, holders=scope.holders | dict.fromkeys(names, loop)), variables

    def release(self, loop: str, names: list[str], scope: _Scope) -> Exits:
        """Once the loop has succeeded, copy its variables back."""
        exits = [(loop, "source")]
        for name in names:
            exits = self.copy(f"{loop}_{name}_out", [loop, name], scope.selector(Ref("variable", name)), exits, scope)
        return exits


def _loop(count: int, variables: list[dict[str, Any]], conditions: list[dict[str, Any]]) -> dict[str, Any]:
    return {"loop_count": count, "loop_variables": variables, "break_conditions": conditions, "logical_operator": "and"}


def _comparison(selector: Selector, operator: str, value: str) -> dict[str, Any]:
    return {"variable_selector": selector, "comparison_operator": operator, "value": value}


def _operation(target: Selector, operation: str, input_type: str, value: Json) -> dict[str, Any]:
    return {"variable_selector": target, "operation": operation, "input_type": input_type, "value": value}
