"""What the graph and the functional compiler share: the text being written, and what the options mean for it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Final

from loopcheck.adapters.langgraph.approvals import Approval
from loopcheck.adapters.langgraph.compiler.scope import Surroundings, Update, channel, initial
from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, indent, listed, mapping
from loopcheck.adapters.langgraph.labels import Labels
from loopcheck_strategies.analysis import contains, forks, own_stops, refs_read, variables_written, visible_outputs
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import (
    Agent,
    Ask,
    Block,
    Call,
    Fail,
    ForEach,
    Interview,
    Ref,
    Repeat,
    Step,
    Subworkflow,
    Task,
    Workflow,
)

_ASK_POLICIES: Final = {"retried": "retry_policy=retry", "cached": "cache_policy=CachePolicy(key_func=cache_key)"}


def keeps_record(workflow: Workflow, options: Options) -> bool:
    """Only a pure graph has channels for all its steps. An agent's has only messages."""
    has_agent = any(isinstance(step, Agent) for step in workflow.steps())
    return bool(options["api"] == "graph" and options["mix"] != "both-apis" and not has_agent)


def is_container(step: Step) -> bool:
    return bool(step.blocks) and not isinstance(step, Interview | Agent)


class ProgramDraft:
    def __init__(self, workflow: Workflow, options: Options, *, record_is_read: bool, reports_conditions: bool) -> None:
        self._reports_conditions = reports_conditions
        self.workflow = workflow
        self.options = options
        self.labels = Labels(workflow)
        self.definitions: dict[str, str] = {}
        self.output_schemas: dict[tuple[str, ...], str] = {}
        """The class name for each set of keys that a subgraph hands back."""
        self.tools: dict[tuple[str, ...], str] = {}
        """The name of the tool that has this source."""
        self.approvals: dict[str, Approval] = {}
        self.has_subgraphs = False
        self.keeps_record = keeps_record(workflow, options)
        self.has_ledger = options["extra"] == "delta-channels" or (
            self.keeps_record and (record_is_read or options["asking"] == "with-update")
        )
        self.tasks_in_nodes = options["api"] == "graph" and options["mix"] == "both-apis"
        self.graphs_in_entrypoint = options["api"] == "functional" and options["mix"] == "both-apis"
        self.ask_policy = _ASK_POLICIES.get(str(options["asking"]), "")
        """A setting for each node or task that does nothing but ask."""
        self.cache = "cache=cache" if options["asking"] == "cached" else ""
        self._steps = self.labels.steps.values()
        self.wrapped = frozenset(
            f"{step.id}_output" for step in self._steps if isinstance(step, Task) and options["carrier"] != "json"
        )

    @cached_property
    def read_keys(self) -> set[str]:
        refs = refs_read(self.workflow.body)
        for called in self.workflow.subworkflows:
            refs += [*refs_read(called.body), *([called.result] if called.result else [])]
        return set(map(channel, refs))

    @cached_property
    def keeps_state(self) -> bool:
        """A failed subgraph's ledger is read from its last checkpoint, which its next call would replace."""
        fails = (isinstance(step, Fail) and not step.caught for step in self._steps)
        return self.options["extra"] == "stateful-subgraphs" and not any(fails)

    @cached_property
    def has_breakpoints(self) -> bool:
        """Any request passes a breakpoint, even a stray answer to a sibling, so they need a run that never forks."""
        wanted = self.options["extra"] == "breakpoints" and not self.graphs_in_entrypoint
        return wanted and not any(map(forks, self._steps))

    @cached_property
    def drains(self) -> bool:
        """Where a drain stops a sibling is a matter of timing."""
        return self.options["extra"] == "drains" and not any(map(forks, self._steps))

    @cached_property
    def in_a_call(self) -> Surroundings:
        loops = (step for step in self._steps if isinstance(step, ForEach | Repeat) and not forks(step))
        indexes = ("*indexes",) if any(contains(loop.body, Call) for loop in loops) else ()
        return Surroundings(("*lane",), indexes, wrapped=self.wrapped)

    def define(self, name: str, body: Iterable[str], parameters: str = "state", decorator: str = "") -> None:
        head = f"{'async ' if self.options['async'] else ''}def {name}({parameters}):"
        self.definitions[name] = "\n".join([*([decorator] if decorator else []), head, *indent(body)])

    def invoke(self, runnable: str, argument: str = "state") -> str:
        return f"await {runnable}.ainvoke({argument})" if self.options["async"] else f"{runnable}.invoke({argument})"

    def result(self, future: str) -> str:
        return f"await {future}" if self.options["async"] else f"{future}.result()"

    def written(self, block: Block, scope: Surroundings) -> list[str]:
        """The keys that a block writes for the steps after it."""
        outputs = [key for key in map(channel, visible_outputs(block)) if key in self.read_keys]
        stop = [f"{scope.loop}_stop"] if any(own_stops(block)) else []
        return [*outputs, *(f"{name}_variable" for name in sorted(variables_written(block))), *stop]

    def work_arguments(self, step: Task, scope: Surroundings) -> Update:
        """What `work` takes after the step's id, without the empty lists at the end."""
        saw, lane = listed(map(scope.read_or_missing, step.reads)), listed(map(scope.read, scope.lane))
        return {"saw": saw, "lane": lane} if scope.lane else {"saw": saw} if step.reads else {}

    @property
    def worker(self) -> str:
        return "drain_and_work" if self.drains else "work"

    def work(self, step: Task, arguments: Iterable[str]) -> str:
        output = f"{self.worker}({commas(constant(step.id), *arguments)})"
        return f"wrap({output})" if self.wrapped else output

    def tested(self, step: Step, condition: str) -> str:
        return f'tested("{step.id}", {condition})' if self._reports_conditions else condition

    def interrupt(self, question: str) -> str:
        return f"interrupt({question}{', response_schema=Valid' if self.options['asking'] == 'validated' else ''})"

    def last(self, answers: str) -> str:
        """Wraps the last thing that an asking node or task does."""
        return f"flaky({answers})" if self.options["asking"] == "retried" else answers

    def ask_in_task(self, name: str, answers: str, parameter: str, argument: str) -> str:
        decorator = f"@task({self.ask_policy})" if self.ask_policy else "@task"
        self.define(name, [f"return {self.last(answers)}"], parameter, decorator)
        return self.result(f"{name}({argument})")

    def ask(self, step: Ask, scope: Surroundings) -> str:
        """An expression that gives the answer."""
        if self.options["mix"] == "asks-in-tasks":
            return self.ask_in_task("ask", self.interrupt("question"), "question", scope.label(step.id))
        if scope.function:
            self.labels.note_ask(step.id, scope.function, len(set(scope.indexes) & set(scope.loop_variables)))
        return self.interrupt(scope.label(step.id))

    def questions(self, step: Interview, scope: Surroundings) -> list[str]:
        """For an interview that has a node or task to itself."""
        for ask in step.body:
            self.labels.note_ask(ask.id, step.id, 0)
        return [scope.label(ask.id) for ask in step.body]

    def called(self, step: Call) -> Subworkflow:
        return next(called for called in self.workflow.subworkflows if called.name == step.workflow)

    def call(self, step: Call, scope: Surroundings) -> tuple[str, Update]:
        """The sub-workflow's input, and what the caller takes from its `result`."""
        called, output = self.called(step), f"{step.id}_output"
        given = {"lane": listed([*map(scope.read, scope.lane), constant(step.id)])}
        if self.in_a_call.indexes:
            given["indexes"] = listed(map(scope.read, scope.indexes))
        if (key := channel(Ref("input", called.name))) in self.read_keys:
            given[key] = scope.value(step.input)
        key = channel(called.result) if called.result and output in self.read_keys else ""
        taken = {output: scope.unwrapped(key, f'result["{key}"]')} if key else {}
        return mapping(given | initial(called.variables)), taken

    def for_each_item(self, step: ForEach, scope: Surroundings, *, with_index: bool) -> tuple[str, str]:
        """The state of a concurrent item, and the `for` clause that goes over the items."""
        item, index, items = f"{step.id}_item", f"{step.id}_index", scope.value(step.items)
        if with_index or index in self.read_keys:
            return scope.state({index: "index", item: "item"}), f"for index, item in enumerate({items})"
        return scope.state({item: "item"}), f"for item in {items}"


def handed_back(keys: Sequence[str], scope: Surroundings) -> str:
    """What a function returns. Beside a sibling, the rest of its state would undo that sibling's writes."""
    return "state" if keys and not scope.forked else mapping({key: f'state["{key}"]' for key in keys})
