"""Compiles steps to the functional API: Python's own control flow around `@task` calls."""

from collections.abc import Callable, Sequence

from loopcheck.adapters.langgraph.program import (
    Program,
    Scope,
    Update,
    assignment,
    holds,
    indent,
    is_container,
    listed,
    picked,
    question,
    read,
    seen,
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

DefineGraph = Callable[[str, Block, Scope, Sequence[str]], None]


class FunctionalCompiler:
    """Each function works on its own copy of `state`, and returns the values that later steps may read."""

    def __init__(self, program: Program, define_graph: DefineGraph) -> None:
        self.program = program
        self.options = program.options
        self.define_graph = define_graph

    def function(self, name: str, block: Block, scope: Scope, outputs: Sequence[str], decorator: str = "") -> None:
        """With one step, the function is that step's own, so the step is not nested again."""
        body = self.step(block[0], scope) if len(block) == 1 else self.block(block, scope)
        lines = ["state = dict(state)", *body, f"return {picked(outputs)}"]
        self.program.define(name, lines, decorator=decorator)

    def block(self, block: Block, scope: Scope) -> list[str]:
        lines = []
        for step in block:
            if self.options["nesting"] == "containers" and is_container(step):
                lines += self.nested(f"{step.id}_whole", (step,), scope)
            else:
                lines += self.step(step, scope)
        return lines

    def body(self, name: str, block: Block, scope: Scope) -> list[str]:
        nest = block and self.options["nesting"] == "bodies"
        return self.nested(name, block, scope) if nest else self.block(block, scope)

    def nested(self, name: str, block: Block, scope: Scope) -> list[str]:
        if self.needs_task(block):
            self.define_task(name, block, scope)
            return [f"state.update({self.program.result(f'{name}(state)')})"]
        self.define_runnable(name, block, scope)
        return [f"state.update({self.program.invoke(name)} or {{}})"]

    def needs_task(self, block: Block) -> bool:
        """With `exit` durability a finished subgraph is not saved, so its side effects need a task around them."""
        has_effects = contains(block, Task, Reply, Call)
        return self.options["subgraphs"] == "added" or (self.options["durability"] == "exit" and has_effects)

    def define_runnable(self, name: str, block: Block, scope: Scope) -> None:
        if self.program.graphs_in_entrypoint:
            self.define_graph(name, block, scope, written(block, scope))
        else:
            self.function(name, block, scope, written(block, scope), f"@entrypoint({self.program.cache})")

    def define_task(self, name: str, block: Block, scope: Scope) -> None:
        if self.options["subgraphs"] == "added" and not self.program.graphs_in_entrypoint:
            self.function(name, block, scope, written(block, scope), "@task")
        else:
            self.define_runnable(f"{name}_inner", block, scope)
            self.program.define(name, [f"return {self.program.invoke(f'{name}_inner')} or {{}}"], decorator="@task")

    def step(self, step: Step, scope: Scope) -> list[str]:
        lines: list[str] = getattr(self, f"compile_{step.kind}")(step, scope)
        return lines

    def run_task(self, name: str, line: str, parameters: str = "", arguments: str = "") -> str:
        self.program.define(name, [line], parameters, "@task")
        return self.program.result(f"{name}({arguments})")

    def compile_task(self, step: Task, scope: Scope) -> list[str]:
        arguments = f"{seen(step)}, {listed(scope.lane)}"
        output = self.run_task(step.id, f"return work({step.id!r}, saw, lane)", "saw, lane", arguments)
        return assign({f"{step.id}_output": output})

    def compile_reply(self, step: Reply, scope: Scope) -> list[str]:
        return [self.run_task(step.id, f"say({step.id!r})")]

    def compile_set(self, step: Set | Stop, scope: Scope) -> list[str]:
        return assign(assignment(step, scope))

    compile_stop = compile_set

    def compile_ask(self, step: Ask, scope: Scope) -> list[str]:
        return assign({f"{step.id}_output": self.program.ask(step, scope)})

    def compile_interview(self, step: Interview, scope: Scope) -> list[str]:
        if self.options["mix"] != "asks-in-tasks":
            return self.block(step.body, scope)
        questions = listed(question(ask, scope) for ask in step.body)
        asks = f"[{self.program.interrupt('it')} for it in questions]"
        answers = self.program.ask_in_task(step.id, asks, "questions", questions)
        return [f"{listed(read(f'{ask.id}_output') for ask in step.body)} = {answers}"]

    def compile_fail(self, step: Fail, scope: Scope) -> list[str]:
        lines = [self.run_task(step.id, f"raise Failure({step.id!r})")]
        return caught(lines) if step.caught else lines

    def compile_attempt(self, step: Attempt, scope: Scope) -> list[str]:
        return caught(self.nested(f"{step.id}_body", step.body, scope))

    def compile_call(self, step: Call, scope: Scope) -> list[str]:
        given, taken = self.program.call(step, scope)
        if self.needs_task(self.program.workflow.called_by(step).body):
            result = self.run_task(step.id, f"return {self.program.invoke(step.workflow)}", "state", given)
        else:
            result = self.program.invoke(step.workflow, given)
        return [f"result = {result}", *assign(taken)] if taken else [result]

    def compile_if(self, step: If, scope: Scope) -> list[str]:
        lines = [f"if {holds(step.condition)}:", *indent(self.body(f"{step.id}_then", step.then, scope))]
        if step.otherwise:
            lines += ["else:", *indent(self.body(f"{step.id}_else", step.otherwise, scope))]
        return lines

    def compile_parallel(self, step: Parallel, scope: Scope) -> list[str]:
        names = [f"{step.id}_branch{number}" for number in range(len(step.branches))]
        for name, branch in zip(names, step.branches, strict=True):
            self.define_task(name, branch, scope)
        futures = listed(f"{name}(dict(state))" for name in names)
        return [f"for result in {self.gather(futures)}:", "    state.update(result)"]

    def compile_for_each(self, step: ForEach, scope: Scope) -> list[str]:
        if step.concurrent:
            return self.concurrent(step, scope)
        inner = self.body(f"{step.id}_body", step.body, scope.inside(step))
        output = read(f"{step.id}_output")
        head = f"for {read(f'{step.id}_index')}, {read(f'{step.id}_item')} in enumerate({value(step.items)}):"
        if step.result and step.collect:
            return [f"{output} = []", *loop(step, head, [*inner, f"{output} = [*{output}, {value(step.result)}]"])]
        return loop(step, head, [*inner, f"{output} = {value(step.result)}"] if step.result else inner)

    def concurrent(self, step: ForEach, scope: Scope) -> list[str]:
        self.define_task(f"{step.id}_body", step.body, scope.inside(step))
        given = f"{{**state, '{step.id}_index': index, '{step.id}_item': item}}"
        futures = f"[{step.id}_body({given}) for index, item in enumerate({value(step.items)})]"
        lines = [f"results = {self.gather(futures)}"]
        if step.result:
            own = {"item": f"{step.id}_item", "index": f"{step.id}_index"}
            states = f"({{**state, '{own['index']}': index, '{own['item']}': item, **results[index]}}"
            states += f" for index, item in enumerate({value(step.items)}))"
            lines += assign({f"{step.id}_output": f"[{value(step.result)} for state in {states}]"})
        return lines

    def compile_repeat(self, step: Repeat, scope: Scope) -> list[str]:
        inner = self.body(f"{step.id}_body", step.body, scope.inside(step))
        if step.until:
            inner += [f"if {holds(step.until)}:", "    break"]
        lines = loop(step, f"for {read(f'{step.id}_index')} in range({step.limit}):", inner)
        return lines + assign({f"{step.id}_output": value(step.result)} if step.result else {})

    def gather(self, futures: str) -> str:
        if self.options["async"]:
            return f"await asyncio.gather(*{futures})"
        return f"[future.result() for future in {futures}]"


def loop(step: ForEach | Repeat, head: str, body: list[str]) -> list[str]:
    if not has_own_stop(step):
        return [head, *indent(body)]
    stop = read(f"{step.id}_stop")
    return [f"{stop} = False", head, *indent([*body, f"if {stop}:", "    break"])]


def assign(update: Update) -> list[str]:
    return [f"{read(name)} = {expression}" for name, expression in update.items()]


def caught(lines: list[str]) -> list[str]:
    return ["try:", *indent(lines), "except Failure:", "    pass"]
