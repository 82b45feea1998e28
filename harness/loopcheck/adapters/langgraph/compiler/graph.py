"""Compiles steps to a `StateGraph`: nodes, edges, cycles, joins, `Send` and subgraphs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import assert_never

from loopcheck.adapters.langgraph.compiler.agent import define_agent
from loopcheck.adapters.langgraph.compiler.functional import FunctionalCompiler, caught, kept_result
from loopcheck.adapters.langgraph.compiler.program import ProgramDraft, handed_back, is_container
from loopcheck.adapters.langgraph.compiler.scope import Surroundings, Update
from loopcheck.adapters.langgraph.compiler.state import subgraph_schemas
from loopcheck.adapters.langgraph.compiler.syntax import constant, listed, mapping
from loopcheck.adapters.langgraph.compiler.wiring import Wiring
from loopcheck_strategies.analysis import contains, has_own_stop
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
)


class GraphCompiler:
    """Each method takes the node to go on to, and returns its first node."""

    def __init__(self, program: ProgramDraft, name: str) -> None:
        self.program = program
        self.options = program.options
        self.wiring = Wiring(program, name)
        self.functional = FunctionalCompiler(program, self.subgraph)

    def subgraph(self, name: str, block: Block, scope: Surroundings, outputs: Sequence[str]) -> None:
        child = GraphCompiler(self.program, name)
        child.wiring.finish(child.whole(block, scope, "END"), subgraph_schemas(self.program, scope, outputs))

    def whole(self, block: Block, scope: Surroundings, after: str) -> str:
        """A graph of one step is that step's own, so the step is not nested again."""
        single, inner = len(block) == 1 and is_container(block[0]), scope.with_own_state()
        return self.step(block[0], inner, after) if single else self.block(block, inner, after)

    def block(self, block: Block, scope: Surroundings, after: str) -> str:
        for container, group in groupby(reversed(block), is_container):
            steps = tuple(group)
            if not container and self.program.tasks_in_nodes:
                after = self.nested(f"{steps[-1].id}_onwards", steps[::-1], scope, after)
                continue
            for step in steps:
                nest = container and self.options["nesting"] == "containers"
                after = (
                    self.nested(f"{step.id}_whole", (step,), scope, after) if nest else self.step(step, scope, after)
                )
        return after

    def body(self, name: str, block: Block, scope: Surroundings, after: str) -> str:
        nest = block and self.options["nesting"] == "bodies"
        return self.nested(name, block, scope, after) if nest else self.block(block, scope, after)

    def nested(self, name: str, block: Block, scope: Surroundings, after: str) -> str:
        outputs = self.program.written(block, scope)
        if self.program.tasks_in_nodes:
            # A node returns only its own writes.
            self.functional.function(name, block, replace(scope, forked=True), outputs)
            return self.wiring.add(name, after)
        child = GraphCompiler(self.program, f"{name}_graph")
        last, settings = "END", ""
        if self.options["routing"] == "parent":
            keys = [*outputs, "ledger"] if self.program.has_ledger else outputs
            update = handed_back(keys, scope) if scope.forked else "state"
            child.wiring.define(
                f"{name}_leave", [f"return Command(graph=Command.PARENT, update={update}, goto={after})"]
            )
            last, after = child.wiring.add(f"{name}_leave"), ""
        first = child.whole(block, scope, last)
        # A subgraph that keeps its state has one namespace, so it cannot run beside itself.
        if self.program.keeps_state and not scope.lane:
            settings = "checkpointer=True"
            if self.program.has_ledger:
                first = child.wiring.node(f"{name}_enter", mapping({"ledger": "None"}), first)
        child.wiring.finish(first, subgraph_schemas(self.program, scope, outputs), settings)
        return self.add_subgraph(name, after)

    def add_subgraph(self, name: str, after: str = "", settings: str = "") -> str:
        if self.options["subgraphs"] == "added":
            return self.wiring.add(name, after, f"{name}_graph", settings)
        self.wiring.define(name, [f"return {self.program.invoke(f'{name}_graph')}"])
        return self.wiring.add(name, after, settings=settings)

    def step(self, step: Step, scope: Surroundings, after: str) -> str:
        match step:
            case Task():
                self.wiring.tasks.append(step.id)
                output = self.program.work(step, self.program.work_arguments(step, scope).values())
                return self.wiring.node(step.id, self.recorded({step.id: output}, scope), after)
            case Reply():
                return self.wiring.node(step.id, "{}", after, [f'say("{step.id}")'])
            case Set() | Stop():
                return self.wiring.node(step.id, mapping(scope.assignment(step)), after)
            case Ask() | Interview():
                return self.asking(step, scope, after)
            case Fail():
                return self.fail(step, after)
            case Attempt():
                return self.attempt(step, scope, after)
            case Call():
                return self.call(step, scope, after)
            case Agent():
                run = self.program.invoke(f"{step.id}_graph", define_agent(self.program, step, scope))
                return self.wiring.node(step.id, "{}", after, [run])
            case If():
                then = self.body(f"{step.id}_then", step.then, scope, after)
                otherwise = self.body(f"{step.id}_else", step.otherwise, scope, after)
                holds = self.program.tested(step, scope.holds(step.condition))
                return self.wiring.router(step.id, f"{then} if {holds} else {otherwise}")
            case Parallel():
                return self.parallel(step, scope, after)
            case ForEach() if step.concurrent:
                return self.concurrent(step, scope, after)
            case ForEach() | Repeat():
                return self.cycle(step, scope, after)
            case _:
                assert_never(step)

    def recorded(self, outputs: dict[str, str], scope: Surroundings, *, in_ledger: bool = True) -> str:
        """The update that holds the outputs of these steps, and their ledger entries."""
        update = {f"{step}_output": output for step, output in outputs.items()}
        if self.program.has_ledger and in_ledger:
            update["ledger"] = listed(map(scope.label, outputs))
        return mapping(update)

    def asking(self, step: Ask | Interview, scope: Surroundings, after: str) -> str:
        if isinstance(step, Ask):
            answers = {step.id: self.program.ask(step, scope)}
        else:
            questions = zip(step.body, self.program.questions(step, scope), strict=True)
            answers = {ask.id: self.program.interrupt(question) for ask, question in questions}
        # With updates, the client sends the entries along with its answers.
        update = self.recorded(answers, scope, in_ledger=self.options["asking"] != "with-update")
        if isinstance(step, Ask) and self.options["mix"] == "asks-in-tasks":
            return self.wiring.node(step.id, update, after)
        node = self.wiring.node(step.id, self.program.last(update), after, settings=self.program.ask_policy)
        # An amendment counts as some node's write, and the run goes on by that node's edges.
        amendable = self.options.get("flat") and self.program.workflow.variables
        return self.wiring.idle(f"before_{step.id}", node) if amendable else node

    def handler(self, name: str, after: str) -> str:
        lines = ["if not isinstance(error.error, Failure):", "    raise error.error", f"return Command(goto={after})"]
        self.wiring.define(f"{name}_handler", lines, "state, error: NodeError")
        return f"error_handler={name}_handler"

    def fail(self, step: Fail, after: str) -> str:
        failure = f'raise Failure("{step.id}")'
        if step.caught and self.options["errors"] == "try":
            return self.wiring.node(step.id, "{}", after, caught([failure]))
        self.wiring.define(step.id, [failure])
        return self.wiring.add(step.id, settings=self.handler(step.id, after) if step.caught else "")

    def attempt(self, step: Attempt, scope: Surroundings, after: str) -> str:
        self.subgraph(f"{step.id}_graph", step.body, scope, self.program.written(step.body, scope))
        if self.options["errors"] == "handler":
            return self.add_subgraph(step.id, after, self.handler(step.id, after))
        attempt = f"return {self.program.invoke(f'{step.id}_graph')}"
        self.wiring.define(step.id, [*caught([attempt]), "return {}"])
        return self.wiring.add(step.id, after)

    def call(self, step: Call, scope: Surroundings, after: str) -> str:
        given, taken = self.program.call(step, scope)
        if self.program.has_ledger:
            taken["ledger"] = 'result.get("ledger", [])'
        result = self.program.invoke(step.workflow, given)
        return self.wiring.node(step.id, mapping(taken), after, [f"result = {result}" if taken else result])

    def parallel(self, step: Parallel, scope: Surroundings, after: str) -> str:
        # A deferred node waits until the whole graph is idle, so an outer one would not wait for an inner one.
        deferred = self.options["joins"] == "deferred" and not any(contains(arm, Parallel) for arm in step.branches)
        join = self.wiring.idle(f"{step.id}_join", after, "defer=True" if deferred else "")
        firsts, lasts = [], []
        for number, branch in enumerate(step.branches):
            name = f"{step.id}_branch{number}"
            if deferred:
                end = join
            elif last := self.last_node(name, branch):
                end = ""
                lasts.append(constant(last))
            else:
                end = self.wiring.idle(f"{name}_end")
                lasts.append(end)
            firsts.append(self.body(name, branch, replace(scope, forked=True), end))
        if lasts:
            self.wiring.join(lasts, join)
        return self.wiring.router(step.id, listed(firsts))

    def last_node(self, name: str, branch: Block) -> str | None:
        """The one node that a branch always ends with, if it needs to be told of no next node."""
        if self.options["routing"] in ("command", "parent") or self.program.tasks_in_nodes:
            return None
        if self.options["nesting"] == "bodies":
            return name
        return branch[-1].id if isinstance(branch[-1], Task | Ask | Interview | Reply | Set | Call) else None

    def cycle(self, step: ForEach | Repeat, scope: Surroundings, after: str) -> str:
        """The loop's own node counts up, and goes on to the body or past the loop."""
        index, item, items, stop = (f"{step.id}_{part}" for part in ("index", "item", "items", "stop"))
        inner = scope.inside(step)
        start: Update = {f"{step.id}_output": "[]"} if isinstance(step, ForEach) and step.collect else {}
        closing = kept_result(step, inner)
        if isinstance(step, Repeat):
            count = str(step.limit)
            closing |= {stop: f"{scope.read(stop)} or {inner.holds(step.until)}"} if step.until else {}
        elif isinstance(step.items, Const) and item not in self.program.read_keys:
            count = str(len(step.items.value))
        else:
            start[items], count = scope.value(step.items), f"len({scope.read(items)})"
        if stop in closing or has_own_stop(step):
            start[stop] = "False"

        end = self.wiring.node(f"{step.id}_end", mapping(closing), f'"{step.id}"') if closing else f'"{step.id}"'
        first = self.body(f"{step.id}_body", step.body, inner, end)
        if item in self.program.read_keys:
            first = self.wiring.node(
                f"{step.id}_take", mapping({item: f"{scope.read(items)}[{scope.read(index)}]"}), first
            )
        needs_start = bool(start or scope.loop)
        following = f"{scope.read(index)} + 1" if needs_start else f'state.get("{index}", -1) + 1'
        goes_on = f"{following if self.wiring.by_command else scope.read(index)} < {count}"
        goes_on += f" and not {scope.read(stop)}" if stop in start else ""
        goes_on = self.program.tested(step, goes_on) if isinstance(step, Repeat) else goes_on
        counter = self.wiring.router(step.id, f"{first} if {goes_on} else {after}", mapping({index: following}))
        if not needs_start:
            return counter
        return self.wiring.node(f"{step.id}_start", mapping({index: "-1", **start}), counter)

    def concurrent(self, step: ForEach, scope: Surroundings, after: str) -> str:
        results, body, inner = f"{step.id}_results", f"{step.id}_body", scope.inside(step)
        child = GraphCompiler(self.program, f"{body}_graph")
        last, gathered = "END", {}
        if step.result:
            pair = f"[[{inner.read(f'{step.id}_index')}, {inner.value(step.result)}]]"
            last = child.wiring.node(f"{step.id}_keep", mapping({results: pair}), last)
            ordered = f"[result for _, result in sorted({scope.read(results)}, key=lambda pair: pair[0])]"
            gathered = {f"{step.id}_output": ordered, results: "None"}
        first = child.whole(step.body, inner, last)
        child.wiring.finish(first, subgraph_schemas(self.program, inner, [results] if step.result else []))
        join = self.wiring.node(f"{step.id}_join", mapping(gathered), after)
        given, for_clause = self.program.for_each_item(step, scope, with_index=bool(step.result))
        sends = f"[Send({self.add_subgraph(body, join)}, {given}) {for_clause}]"
        return self.wiring.router(step.id, f"{sends} or {join}" if step.items == Const([]) else sends)
