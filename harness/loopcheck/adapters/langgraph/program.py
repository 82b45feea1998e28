"""What the graph and the functional compiler share: the text being written, and the names of state channels."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from loopcheck.adapters.langgraph.runtime import DRAINED, HAS_RESPONSE_SCHEMAS
from loopcheck_strategies.analysis import added_to_lane, forks, own_stops, visible_outputs
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import (
    Ask,
    Block,
    Call,
    Condition,
    Const,
    Fail,
    ForEach,
    Interview,
    Ref,
    Repeat,
    Set,
    Step,
    Stop,
    Task,
    Value,
    Workflow,
    walk,
)

ASK_POLICIES = {"retried": "retry_policy=RETRY", "cached": "cache_policy=CachePolicy(key_func=cache.key)"}

Update = dict[str, str]
"""An expression for each channel that is written."""


@dataclass(frozen=True)
class Scope:
    """Where a step stands. `lane` and `path` are expressions that read the state."""

    lane: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    loop: str = ""

    def lane_inside(self, step: Step) -> tuple[str, ...]:
        return (*self.lane, *map(value, added_to_lane(step)))

    def inside(self, loop: ForEach | Repeat) -> "Scope":
        lane = self.lane_inside(loop)
        return replace(self, lane=lane, path=(*self.path, f"[{loop.id!r}, {read(f'{loop.id}_index')}]"), loop=loop.id)


CALLED = Scope(lane=("*state['lane']",), path=("*state['path']",))


@dataclass
class Program:
    workflow: Workflow
    options: Options
    definitions: list[str] = field(default_factory=list)

    @property
    def tasks_in_nodes(self) -> bool:
        return bool(self.options["api"] == "graph" and self.options["mix"] == "both-apis")

    @property
    def graphs_in_entrypoint(self) -> bool:
        return bool(self.options["api"] == "functional" and self.options["mix"] == "both-apis")

    @cached_property
    def keeps_state(self) -> bool:
        """A failed subgraph's ledger is read from its last checkpoint, which its next call would replace."""
        fails = (isinstance(step, Fail) and not step.caught for step in self.workflow.steps())
        return self.options["extra"] == "stateful-subgraphs" and not any(fails)

    @cached_property
    def forks(self) -> bool:
        return any(map(forks, self.workflow.steps()))

    @property
    def has_breakpoints(self) -> bool:
        """Any request passes a breakpoint, even a stray answer to a sibling, so they need a run that never forks."""
        return self.options["extra"] == "breakpoints" and not self.graphs_in_entrypoint and not self.forks

    @property
    def drains(self) -> bool:
        """Where a drain stops a sibling is a matter of timing."""
        return bool(DRAINED) and self.options["extra"] == "drains" and not self.forks

    @property
    def ask_policy(self) -> str:
        """A setting for each node or task that does nothing but ask."""
        return ASK_POLICIES.get(str(self.options["asking"]), "")

    @property
    def cache(self) -> str:
        return "cache=cache" if self.options["asking"] == "cached" else ""

    @property
    def await_(self) -> str:
        return "await " if self.options["async"] else ""

    def define(self, name: str, body: Iterable[str], parameters: str = "state", decorator: str = "") -> None:
        head = f"{'async ' if self.options['async'] else ''}def {name}({parameters}):"
        self.definitions += [*([decorator] if decorator else []), head, *indent(body), ""]

    def invoke(self, runnable: str, argument: str = "state") -> str:
        return f"await {runnable}.ainvoke({argument})" if self.options["async"] else f"{runnable}.invoke({argument})"

    def result(self, future: str) -> str:
        return f"await {future}" if self.options["async"] else f"{future}.result()"

    def interrupt(self, question: str) -> str:
        validated = HAS_RESPONSE_SCHEMAS and self.options["asking"] == "validated"
        return f"interrupt({question}{', response_schema=Valid' if validated else ''})"

    def last(self, answers: str) -> str:
        """Wraps the last thing that an asking node or task does."""
        return f"flaky({answers})" if self.options["asking"] == "retried" else answers

    def ask_in_task(self, name: str, answers: str, parameter: str, argument: str) -> str:
        decorator = f"@task({self.ask_policy})" if self.ask_policy else "@task"
        self.define(name, [f"return {self.last(answers)}"], parameter, decorator)
        return self.result(f"{name}({argument})")

    def ask(self, step: Ask, scope: Scope) -> str:
        """An expression that gives the answer."""
        if self.options["mix"] != "asks-in-tasks":
            return self.interrupt(question(step, scope))
        return self.ask_in_task(f"{step.id}_task", self.interrupt("question"), "question", question(step, scope))

    def call(self, step: Call, scope: Scope) -> tuple[str, Update]:
        """The sub-workflow's input, and what the caller takes from its `result`."""
        called = self.workflow.called_by(step)
        given = {
            "lane": listed(scope.lane_inside(step)),
            "path": listed((*scope.path, f"[{step.id!r}, 0]")),
            f"{called.name}_input": value(step.input),
            **initial(called.variables),
        }
        return literal(given), {f"{step.id}_output": f"result[{channel(called.result)!r}]"} if called.result else {}


def channel(ref: Ref) -> str:
    return f"{ref.name}_{ref.source}"


def read(name: str) -> str:
    return f"state[{name!r}]"


def value(source: Value) -> str:
    return repr(source.value) if isinstance(source, Const) else read(channel(source))


def holds(condition: Condition) -> str:
    return f"{value(condition.ref)} == {condition.equals!r}"


def seen(step: Task) -> str:
    return listed(f"state.get({channel(ref)!r}, ...)" for ref in step.reads)


def question(step: Ask, scope: Scope) -> str:
    return literal({"step": repr(step.id), "lane": listed(scope.lane), "path": listed(scope.path)})


def initial(variables: dict[str, object]) -> Update:
    return {f"{name}_variable": repr(start) for name, start in variables.items()}


def assignment(step: Set | Stop, scope: Scope) -> Update:
    if isinstance(step, Stop):
        return {f"{scope.loop}_stop": "True"}
    name = f"{step.variable}_variable"
    return {name: f"{read(name)} + {value(step.value)}" if step.add else value(step.value)}


def written(block: Block, scope: Scope) -> list[str]:
    """The channels that a block writes for the steps after it."""
    stops = list(own_stops(block))
    assigning = (step for step in walk(block) if isinstance(step, Set) or (isinstance(step, Stop) and step in stops))
    assigned = (name for step in assigning for name in assignment(step, scope))
    return list(dict.fromkeys([*map(channel, visible_outputs(block)), *assigned]))


def is_container(step: Step) -> bool:
    return bool(step.blocks) and not isinstance(step, Interview)


def listed(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def settings_of(*settings: str) -> str:
    return ", ".join(filter(None, settings))


def literal(update: Update) -> str:
    return "{" + ", ".join(f"{name!r}: {expression}" for name, expression in update.items()) + "}"


def picked(names: Iterable[str]) -> str:
    return f"pick({', '.join(['state', *map(repr, names)])})"


def indent(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines] or ["    pass"]
