"""Turns a workflow into FastGPT's exported JSON. docs/engines/fastgpt.md has the mapping.

Every value travels by reference and with type `any`, so none of FastGPT's coercions applies to it. A step's node has
the step's id. Further nodes end in a word, as `loop1_start` does, so they never collide with one.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Final, assert_never

from loopcheck.adapters.fastgpt_format import nodes
from loopcheck.adapters.fastgpt_format.graph import Exits, Graph, branch
from loopcheck.adapters.fastgpt_format.messages import FORM_FIELD, LANE_SEPARATOR, check_lane_items
from loopcheck.adapters.fastgpt_format.nodes import VARIABLES, Document, Reference, literal, outputs, referring
from loopcheck.errors import AdapterError
from loopcheck_strategies import workflow as steps
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Block, Const, Ref, Subworkflow, Value, Workflow

VALUE: Final = "value"
VALUE_OUTPUT: Final = outputs(VALUE)
NONE: Final[list[Document]] = []
CYCLE_HEAD: Final = "_again"
END_TEST: Final = "_test"

_FORM: Final = literal("userInputForms", [{"type": "input", "key": FORM_FIELD, "valueType": "any"}])
_FORM_OUTPUTS: Final = outputs(FORM_FIELD)
_SELECT_OUTPUTS: Final = outputs("selectResult")
_ARRAY_MODE: Final = literal("loopRunMode", "array")
_CONDITIONAL_MODE: Final = literal("loopRunMode", "conditional")
_NO_RETRIES: Final = literal("parallelRunMaxRetryTimes", 0)
_ITEM_AND_INDEX: Final = outputs("currentItem", "currentIndex")
_ITEM_AND_POSITION: Final = outputs("loopStartInput", "loopStartIndex")
_ITERATION: Final = outputs("currentIteration")
_LAST_RESULT: Final = [{"id": VALUE, "key": VALUE, "type": "dynamic"}]
_PARAMETERS: Final = ("input", "lane")


@dataclass(slots=True)
class Compiled:
    document: Document
    apps: dict[str, Document]
    """The sub-workflows, by `pluginId`."""
    selects: set[str]
    attempts: set[str]


class Compiler(ABC):
    """Compiles one workflow. A subclass says what a `task` and a `fail` become."""

    def __init__(self, workflow: Workflow, *, back_edges: bool) -> None:
        self._workflow = workflow
        self._back_edges = back_edges
        self._places: dict[tuple[str, str], Reference] = {}
        self._indexes_read: set[str] = set()
        self._selects: set[str] = set()
        self._attempts: set[str] = set()
        self._on_main_line = True
        self.graph = Graph()
        self.lane: list[Reference] = []

    @abstractmethod
    def task(self, step: steps.Task, after: Exits) -> Exits:
        """Add a node whose output is `VALUE`."""

    @abstractmethod
    def failure(self, step: steps.Fail, after: Exits) -> Exits:
        """Add a node that always fails."""

    def compile(self) -> Compiled:
        self.block(self._workflow.body, self.graph.add([], "start", "workflowStart", NONE, NONE))
        document = self.document(self._workflow.variables)
        apps = {called.name: self._subworkflow(called) for called in self._workflow.subworkflows}
        return Compiled(document, apps, self._selects, self._attempts)

    def document(self, variables: dict[str, Json]) -> Document:
        declared = [nodes.variable(key, value) for key, value in variables.items()]
        return {"nodes": self.graph.nodes, "edges": self.graph.edges, "chatConfig": {"variables": declared}}

    def block(self, block: Block, after: Exits) -> Exits:
        for step in block:
            after = self._step(step, after)
        return after

    def _step(self, step: steps.Step, after: Exits) -> Exits:
        match step:
            case steps.Task():
                return self.task(step, after)
            case steps.Ask():
                return self._ask(step, after)
            case steps.Set():
                return self._set(step, after)
            case steps.Reply():
                return self._reply(step, after)
            case steps.ForEach():
                return self._for_each(step, after)
            case steps.Repeat():
                return self._repeat(step, after)
            case steps.If():
                return self._if(step, after)
            case steps.Call():
                return self._call(step, after)
            case steps.Parallel():
                return self._parallel(step, after)
            case steps.Attempt():
                return self._attempt(step, after)
            case steps.Stop():
                return self._stop(step, after)
            case steps.Fail():
                return self._fail(step, after)
            case steps.Interview() | steps.Agent():
                raise AdapterError(f"FastGPT has no node for the {step.kind} {step.id}")
            case _:
                assert_never(step)

    def reference(self, ref: Ref) -> Reference:
        source, name = ref
        if source == "index":
            self._indexes_read.add(name)
        return self._places.get(ref) or ([VARIABLES, name] if source == "variable" else [name, VALUE])

    def assignment(self, target: Reference, value: Value) -> Document:
        if isinstance(value, Const):
            return nodes.write_into(target, value.value)
        return nodes.copy_into(target, self.reference(value))

    def _input(self, key: str, value: Value) -> Document:
        return literal(key, value.value) if isinstance(value, Const) else referring(key, self.reference(value))

    def _equality(self, condition: steps.Condition) -> Document:
        return nodes.equality(self.reference(condition.ref), condition.equals)

    def _lane_text(self, *more: str) -> str:
        return LANE_SEPARATOR.join([*map(nodes.template, self.lane), *more])

    def _reply(self, step: steps.Reply, after: Exits) -> Exits:
        return self.graph.add(after, step.id, "answerNode", [literal("text", step.id)], NONE)

    def _set(self, step: steps.Set, after: Exits) -> Exits:
        target, value = [VARIABLES, step.variable], step.value
        if not step.add:
            return self.graph.update(after, step.id, [self.assignment(target, value)], NONE)
        amount = value.value if isinstance(value, Const) else nodes.template(self.reference(value))
        return self.graph.update(after, step.id, [nodes.add_into(target, amount)], NONE)

    def _ask(self, step: steps.Ask, after: Exits) -> Exits:
        description = [literal("description", self._lane_text())] if self.lane else NONE
        if not step.options:
            return self.graph.add(after, step.id, "formInput", [*description, _FORM], _FORM_OUTPUTS)
        self._selects.add(step.id)
        self._places["output", step.id] = [step.id, "selectResult"]
        options = [{"key": f"option{number}", "value": text} for number, text in enumerate(step.options)]
        inputs = [*description, literal("userSelectOptions", options)]
        self.graph.add(after, step.id, "userSelect", inputs, _SELECT_OUTPUTS)
        *others, last = [(step.id, f"{step.id}-source-{option['key']}") for option in options]
        # The last option's edge writes that option as the answer, so that leaving by the wrong edge shows.
        chosen = nodes.write_into(self._places["output", step.id], step.options[-1])
        return others + self.graph.update([last], step.id + "_last", [chosen], NONE)

    def _stop(self, step: steps.Stop, after: Exits) -> Exits:
        return self.graph.add(after, step.id, "loopRunBreak", NONE, NONE)

    def _fail(self, step: steps.Fail, after: Exits) -> Exits:
        unreached = self.failure(step, after)
        return self.graph.catch() if step.caught else unreached

    def _if(self, step: steps.If, after: Exits) -> Exits:
        self.graph.add(after, step.id, "ifElseNode", nodes.any_of([self._equality(step.condition)]), NONE)
        return self._side(step.then, branch(step.id, "IF")) + self._side(step.otherwise, branch(step.id, "ELSE"))

    def _parallel(self, step: steps.Parallel, after: Exits) -> Exits:
        return [end for block in step.branches for end in self._side(block, after)]

    def _side(self, block: Block, after: Exits) -> Exits:
        outer, self._on_main_line = self._on_main_line, False
        ends = self.block(block, after)
        self._on_main_line = outer
        return ends

    def _enter_body(self, start: str, kind: str, start_outputs: list[Document]) -> tuple[Exits, tuple[list[str], bool]]:
        outer = self.graph.members, self._on_main_line
        self.graph.members, self._on_main_line = [], True
        return self.graph.add([], start, kind, NONE, start_outputs), outer

    def _leave_body(self, outer: tuple[list[str], bool]) -> Document:
        children = literal("childrenNodeIdList", self.graph.members)
        self.graph.members, self._on_main_line = outer
        return children

    def _shift_index(self, loop_id: str, position: Reference) -> None:
        """Give the body an index from 0, if it reads one, where the loop counts from 1."""
        if loop_id in self._indexes_read:
            index = self._places["index", loop_id]
            updates = [nodes.copy_into(index, position), nodes.add_into(index, -1)]
            self.graph.insert_update(position[0], index[0], updates, VALUE_OUTPUT)

    def _loop_run(self, after: Exits, loop_id: str, inputs: list[Document], result: Reference | None) -> Exits:
        if result is None:
            return self.graph.add(after, loop_id, "loopRun", inputs, NONE)
        inputs.append({**referring(VALUE, result), "canEdit": True})
        return self.graph.add(after, loop_id, "loopRun", inputs, _LAST_RESULT)

    def _for_each(self, step: steps.ForEach, after: Exits) -> Exits:
        if step.concurrent or step.collect:
            return self._collecting_loop(step, after)
        start = step.id + "_start"
        self._places["item", step.id] = [start, "currentItem"]
        self._places["index", step.id] = [start, "currentIndex"]
        first, outer = self._enter_body(start, "loopRunStart", _ITEM_AND_INDEX)
        self.block(step.body, first)
        inputs = [_ARRAY_MODE, self._input("loopRunInputArray", step.items), self._leave_body(outer)]
        return self._loop_run(after, step.id, inputs, self.reference(step.result) if step.result else None)

    def _collecting_loop(self, step: steps.ForEach, after: Exits) -> Exits:
        start, outer_lane = step.id + "_start", self.lane
        item = self._places["item", step.id] = [start, "loopStartInput"]
        self._places["index", step.id] = [step.id + "_index", VALUE]
        if step.concurrent:
            check_lane_items(step)
            self.lane = [*outer_lane, item]
        first, outer = self._enter_body(start, "loopStart", _ITEM_AND_POSITION)
        ends = self.block(step.body, first)
        result = [referring("loopEndInput", self.reference(step.result))] if step.result else NONE
        self.graph.add(ends, step.id + "_end", "loopEnd", result, NONE)
        self._shift_index(step.id, [start, "loopStartIndex"])
        self.lane = outer_lane
        inputs = [self._input("loopInputArray", step.items), self._leave_body(outer)]
        kind, results = ("parallelRun", "parallelSuccessResults") if step.concurrent else ("loop", "loopArray")
        if step.concurrent:
            inputs.append(_NO_RETRIES)
        self._places["output", step.id] = [step.id, results]
        return self.graph.add(after, step.id, kind, inputs, outputs(results) if step.result else NONE)

    def _repeat(self, step: steps.Repeat, after: Exits) -> Exits:
        self._places["index", step.id] = [step.id + "_index", VALUE]
        if self._back_edges and self._on_main_line and _fits_a_cycle(step):
            return self._cycle(step, after)
        start = step.id + "_start"
        iteration = [start, "currentIteration"]
        first, outer = self._enter_body(start, "loopRunStart", _ITERATION)
        finished = self._test_end(step, self.block(step.body, first), iteration)
        self.graph.add(finished, step.id + "_break", "loopRunBreak", NONE, NONE)
        result = self.reference(step.result) if step.result else None
        self._shift_index(step.id, iteration)
        return self._loop_run(after, step.id, [_CONDITIONAL_MODE, self._leave_body(outer)], result)

    def _cycle(self, step: steps.Repeat, after: Exits) -> Exits:
        head = step.id + CYCLE_HEAD
        passes = [head, VALUE]
        entered = self.graph.update(after, step.id + "_enter", [nodes.write_into(passes, 0)], NONE)
        first = self.graph.update(entered, head, [nodes.add_into(passes, 1)], VALUE_OUTPUT)
        finished = self._test_end(step, self._side(step.body, first), passes)
        self._shift_index(step.id, passes)
        self.graph.connect(branch(step.id + END_TEST, "ELSE"), head)
        return finished

    def _test_end(self, step: steps.Repeat, after: Exits, passes: Reference) -> Exits:
        reasons = [nodes.comparison(passes, "greaterThanOrEqualTo", step.limit)]
        if step.until:
            reasons.append(self._equality(step.until))
        self.graph.add(after, step.id + END_TEST, "ifElseNode", nodes.any_of(reasons), NONE)
        return branch(step.id + END_TEST, "IF")

    def _attempt(self, step: steps.Attempt, after: Exits) -> Exits:
        self._attempts.add(step.id)
        first, outer = self._enter_body(step.id + "_start", "loopRunStart", NONE)
        self.block(step.body, first)
        inputs = [_ARRAY_MODE, literal("loopRunInputArray", [1]), self._leave_body(outer)]
        return self._loop_run(after, step.id, inputs, None) + self.graph.catch()

    def _call(self, step: steps.Call, after: Exits) -> Exits:
        argument = self._input("input", step.input)
        if isinstance(step.input, Const) and type(step.input.value) is str and "{{" in step.input.value:
            held = [step.id + "_input", VALUE]
            after = self.graph.update(after, held[0], [self.assignment(held, step.input)], VALUE_OUTPUT)
            argument = referring("input", held)
        inputs = [argument, literal("lane", self._lane_text(step.id))]
        if self._workflow.called_by(step).result:
            ends = self.graph.add(after, step.id, "pluginModule", inputs, VALUE_OUTPUT)
        else:
            ends = self.graph.add(after, step.id, "appModule", inputs, NONE)
        self.graph.nodes[-1]["pluginId"] = step.workflow
        return ends

    def _subworkflow(self, called: Subworkflow) -> Document:
        holder = "start" if called.result else VARIABLES
        self.graph, self.lane = Graph(), [[holder, "lane"]]
        self._places["input", called.name] = [holder, "input"]
        if not called.result:
            self.block(called.body, self.graph.add([], "start", "workflowStart", NONE, NONE))
            return self.document(called.variables | dict.fromkeys(_PARAMETERS))
        parameters = [literal(key, None) for key in _PARAMETERS]
        ends = self.block(called.body, self.graph.add([], "start", "pluginInput", parameters, outputs(*_PARAMETERS)))
        self.graph.add(ends, "end", "pluginOutput", [referring(VALUE, self.reference(called.result))], NONE)
        return self.document(called.variables)


def _fits_a_cycle(step: steps.Repeat) -> bool:
    """On a cycle FastGPT's joins do not wait, and there is neither a break nor a loop output."""
    return step.result is None and not any(
        isinstance(inner, steps.If | steps.Parallel | steps.Stop) for inner in step.body
    )
