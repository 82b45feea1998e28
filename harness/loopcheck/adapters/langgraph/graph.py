"""Compiles steps to a `StateGraph`: nodes, edges, cycles, joins, `Send` and subgraphs."""

from collections.abc import Sequence
from inspect import signature
from itertools import groupby

from langgraph.graph import StateGraph

from loopcheck.adapters.langgraph.functional import FunctionalCompiler
from loopcheck.adapters.langgraph.program import (
    Program,
    Scope,
    Update,
    assignment,
    holds,
    indent,
    is_container,
    listed,
    literal,
    picked,
    question,
    read,
    seen,
    settings_of,
    value,
    written,
)
from loopcheck_strategies.analysis import contains, has_own_stop
from loopcheck_strategies.workflow import (
    Ask,
    Attempt,
    Block,
    Call,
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

HAS_ERROR_HANDLERS = "error_handler" in signature(StateGraph.add_node).parameters


class GraphCompiler:
    """Builds one graph from its end backwards. Each method takes the node to go on to, and returns its first node.

    Nodes are named by expressions: `'task1'` in quotes, or `END`.
    """

    def __init__(self, program: Program, name: str) -> None:
        self.program = program
        self.options = program.options
        self.name = name
        self.wiring: list[str] = []
        self.tasks: list[str] = []
        self.functional = FunctionalCompiler(program, self.subgraph)

    def subgraph(self, name: str, block: Block, scope: Scope, outputs: Sequence[str]) -> None:
        child = GraphCompiler(self.program, name)
        child.finish(child.whole(block, scope, "END"), outputs)

    def finish(self, first: str, outputs: Sequence[str], settings: str = "") -> None:
        returned = ", ".join(map(repr, outputs))
        if self.tasks and self.program.has_breakpoints:
            settings = settings_of(settings, f"interrupt_before={self.tasks[::2]}, interrupt_after={self.tasks[1::2]}")
        self.program.definitions += [
            f"builder = StateGraph(State, input_schema=Input, output_schema=outputs({returned}))",
            f"builder.add_edge(START, {first})",
            *self.wiring,
            f"{self.name} = builder.compile({settings_of(settings, self.program.cache)})",
            "",
        ]

    def whole(self, block: Block, scope: Scope, after: str) -> str:
        """A graph of one step is that step's own, so the step is not nested again."""
        single = len(block) == 1 and is_container(block[0])
        return self.step(block[0], scope, after) if single else self.block(block, scope, after)

    def block(self, block: Block, scope: Scope, after: str) -> str:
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

    def body(self, name: str, block: Block, scope: Scope, after: str) -> str:
        nest = block and self.options["nesting"] == "bodies"
        return self.nested(name, block, scope, after) if nest else self.block(block, scope, after)

    def nested(self, name: str, block: Block, scope: Scope, after: str) -> str:
        if self.program.tasks_in_nodes:
            self.functional.function(name, block, scope, written(block, scope))
            return self.add(name, after)
        child = GraphCompiler(self.program, f"{name}_graph")
        last, outputs, settings = "END", written(block, scope), ""
        if self.options["routing"] == "parent":
            command = f"Command(graph=Command.PARENT, update={picked([*outputs, 'ledger'])}, goto={after})"
            self.program.define(f"{name}_leave", [f"return {command}"])
            last, after = child.add(f"{name}_leave"), ""
        first = child.whole(block, scope, last)
        # A subgraph that keeps its state has one namespace, so it cannot run beside itself.
        if self.program.keeps_state and not scope.lane:
            first, settings = child.node(f"{name}_enter", {"ledger": "None"}, first), "checkpointer=True"
        child.finish(first, outputs, settings)
        return self.add_subgraph(name, after)

    def add_subgraph(self, name: str, after: str = "", settings: str = "") -> str:
        if self.options["subgraphs"] == "added":
            return self.add(name, after, f"{name}_graph", settings)
        self.program.define(name, [f"return {self.program.invoke(f'{name}_graph')}"])
        return self.add(name, after, settings=settings)

    def add(self, name: str, after: str = "", action: str = "", settings: str = "") -> str:
        self.wiring.append(f"builder.add_node({name!r}, {settings_of(action or name, settings)})")
        if after and self.options["routing"] == "conditional":
            self.wiring.append(f"builder.add_conditional_edges({name!r}, lambda state: {after})")
        elif after:
            self.wiring.append(f"builder.add_edge({name!r}, {after})")
        return repr(name)

    def node(self, name: str, update: Update, after: str, before: Sequence[str] = (), settings: str = "") -> str:
        if self.options["routing"] == "command":
            self.program.define(name, [*before, f"return Command(update={literal(update)}, goto={after})"])
            return self.add(name, settings=settings)
        self.program.define(name, [*before, f"return {literal(update)}"])
        return self.add(name, after, settings=settings)

    def router(self, name: str, update: Update, choice: str) -> str:
        """A node that goes on to wherever `choice` says, which must not depend on `update`."""
        if self.options["routing"] == "command":
            return self.node(name, update, choice)
        self.wiring.append(f"builder.add_conditional_edges({name!r}, lambda state: {choice})")
        return self.node(name, update, "")

    def step(self, step: Step, scope: Scope, after: str) -> str:
        first: str = getattr(self, f"compile_{step.kind}")(step, scope, after)
        return first

    def compile_task(self, step: Task, scope: Scope, after: str) -> str:
        self.tasks.append(step.id)
        output = f"work({step.id!r}, {seen(step)}, {listed(scope.lane)})"
        ledger = listed([entry(step, scope, points=step.points)])
        return self.node(step.id, {f"{step.id}_output": output, "ledger": ledger}, after)

    def compile_reply(self, step: Reply, scope: Scope, after: str) -> str:
        return self.node(step.id, {}, after, [f"say({step.id!r})"])

    def compile_set(self, step: Set | Stop, scope: Scope, after: str) -> str:
        return self.node(step.id, assignment(step, scope), after)

    compile_stop = compile_set

    def compile_ask(self, step: Ask, scope: Scope, after: str) -> str:
        answers = {f"{step.id}_output": self.program.ask(step, scope)}
        if self.options["mix"] == "asks-in-tasks":
            return self.node(step.id, {**answers, "ledger": self.ask_entries([entry(step, scope)])}, after)
        return self.asking_node(step.id, answers, [entry(step, scope)], after)

    def compile_interview(self, step: Interview, scope: Scope, after: str) -> str:
        answers = {f"{ask.id}_output": self.program.interrupt(question(ask, scope)) for ask in step.body}
        return self.asking_node(step.id, answers, [entry(ask, scope, node=step.id) for ask in step.body], after)

    def asking_node(self, name: str, answers: Update, entries: list[str], after: str) -> str:
        update = {**answers, "ledger": self.program.last(self.ask_entries(entries))}
        return self.node(name, update, after, settings=self.program.ask_policy)

    def ask_entries(self, entries: list[str]) -> str:
        """With updates, the client sends them along with its answers."""
        return listed(() if self.options["asking"] == "with-update" else entries)

    @property
    def uses_handlers(self) -> bool:
        return HAS_ERROR_HANDLERS and self.options["errors"] == "handler"

    def handler(self, name: str, after: str) -> str:
        lines = ["if not isinstance(error.error, Failure):", "    raise error.error", f"return Command(goto={after})"]
        self.program.define(f"{name}_handler", lines, "state, error: NodeError")
        return f"error_handler={name}_handler"

    def compile_fail(self, step: Fail, scope: Scope, after: str) -> str:
        failure = f"raise Failure({step.id!r})"
        if step.caught and not self.uses_handlers:
            return self.node(step.id, {}, after, ["try:", f"    {failure}", "except Failure:", "    pass"])
        self.program.define(step.id, [failure])
        return self.add(step.id, settings=self.handler(step.id, after) if step.caught else "")

    def compile_attempt(self, step: Attempt, scope: Scope, after: str) -> str:
        self.subgraph(f"{step.id}_graph", step.body, scope, written(step.body, scope))
        if self.uses_handlers:
            return self.add_subgraph(step.id, after, self.handler(step.id, after))
        attempt = f"return {self.program.invoke(f'{step.id}_graph')}"
        self.program.define(step.id, ["try:", *indent([attempt]), "except Failure:", "    return {}"])
        return self.add(step.id, after)

    def compile_call(self, step: Call, scope: Scope, after: str) -> str:
        given, taken = self.program.call(step, scope)
        before = [f"result = {self.program.invoke(step.workflow, given)} or {{}}"]
        return self.node(step.id, {**taken, "ledger": "result.get('ledger', [])"}, after, before)

    def compile_if(self, step: If, scope: Scope, after: str) -> str:
        then = self.body(f"{step.id}_then", step.then, scope, after)
        otherwise = self.body(f"{step.id}_else", step.otherwise, scope, after)
        return self.router(step.id, {}, f"{then} if {holds(step.condition)} else {otherwise}")

    def compile_parallel(self, step: Parallel, scope: Scope, after: str) -> str:
        # A deferred node waits until the whole graph is idle, so an outer one would not wait for an inner one.
        nests = any(contains(branch, Parallel) for branch in step.branches)
        join = f"{step.id}_join"
        self.program.define(join, ["return {}"])
        if self.options["joins"] == "deferred" and not nests:
            ends = [self.add(join, after, settings="defer=True")] * len(step.branches)
        else:
            ends = [self.add(f"{step.id}_end{number}", action=join) for number in range(len(step.branches))]
            self.wiring.append(f"builder.add_edge({listed(ends)}, {self.add(join, after)})")
        firsts = [
            self.body(f"{step.id}_branch{number}", branch, scope, end)
            for number, (branch, end) in enumerate(zip(step.branches, ends, strict=True))
        ]
        return self.router(step.id, {}, listed(firsts))

    def compile_for_each(self, step: ForEach, scope: Scope, after: str) -> str:
        if step.concurrent:
            return self.concurrent(step, scope, after)
        index, items, output = (f"{step.id}_{part}" for part in ("index", "items", "output"))
        start, end = {items: value(step.items)}, f"'{step.id}_check'"
        if step.result:
            start |= {output: "[]"} if step.collect else {}
            kept = f"[*{read(output)}, {value(step.result)}]" if step.collect else value(step.result)
            end = self.node(f"{step.id}_keep", {output: kept}, end)
        advance = {f"{step.id}_item": f"{read(items)}[{read(index)} + 1]"}
        check, _ = self.cycle(step, scope, advance, [f"{read(index)} + 1 == len({read(items)})"], {}, end, after)
        return self.node(step.id, {**start, **loop_start(step)}, check)

    def compile_repeat(self, step: Repeat, scope: Scope, after: str) -> str:
        endings = [f"{read(f'{step.id}_index')} + 1 == {step.limit}", *([holds(step.until)] if step.until else [])]
        kept = {f"{step.id}_output": value(step.result)} if step.result else {}
        _, first = self.cycle(step, scope, {}, endings, kept, f"'{step.id}_check'", after)
        return self.node(step.id, loop_start(step), first)

    def cycle(
        self,
        step: ForEach | Repeat,
        scope: Scope,
        advance: Update,
        endings: list[str],
        kept: Update,
        end: str,
        after: str,
    ) -> tuple[str, str]:
        """The node that decides whether to go round again, and the node that starts an iteration."""
        index = f"{step.id}_index"
        body = self.body(f"{step.id}_body", step.body, scope.inside(step), end)
        first = self.node(f"{step.id}_next", {index: f"{read(index)} + 1", **advance}, body)
        ended = " or ".join([*endings, read(f"{step.id}_stop")] if has_own_stop(step) else endings)
        return self.router(f"{step.id}_check", kept, f"{after} if {ended} else {first}"), first

    def concurrent(self, step: ForEach, scope: Scope, after: str) -> str:
        results, body = f"{step.id}_results", f"{step.id}_body"
        child = GraphCompiler(self.program, f"{body}_graph")
        last, gathered = "END", {}
        if step.result:
            last = child.node(
                f"{step.id}_keep", {results: f"[[{read(f'{step.id}_index')}, {value(step.result)}]]"}, last
            )
            ordered = f"[result for _, result in sorted({read(results)}, key=lambda pair: pair[0])]"
            gathered = {f"{step.id}_output": ordered, results: "None"}
        child.finish(child.whole(step.body, scope.inside(step), last), [results] if step.result else [])
        join = self.node(f"{step.id}_join", gathered, after)
        given = f"{{**state, '{step.id}_index': index, '{step.id}_item': item}}"
        sends = f"[Send({self.add_subgraph(body, join)}, {given}) for index, item in enumerate({value(step.items)})]"
        return self.router(step.id, {}, f"{sends} or {join}")


def loop_start(step: ForEach | Repeat) -> Update:
    return {f"{step.id}_index": "-1", **({f"{step.id}_stop": "False"} if has_own_stop(step) else {})}


def entry(step: Task | Ask, scope: Scope, **details: object) -> str:
    """What the step appends to the `ledger` channel."""
    return literal({"step": repr(step.id), "path": listed(scope.path)} | {key: repr(it) for key, it in details.items()})
