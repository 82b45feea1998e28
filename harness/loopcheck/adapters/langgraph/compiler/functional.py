"""Compiles steps to the functional API: Python's own control flow around `@task` calls."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import assert_never

from loopcheck.adapters.langgraph.compiler.agent import define_agent
from loopcheck.adapters.langgraph.compiler.program import ProgramDraft, handed_back, is_container
from loopcheck.adapters.langgraph.compiler.scope import Surroundings, Update, channel
from loopcheck.adapters.langgraph.compiler.syntax import commas, indent, listed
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

DefineGraph = Callable[[str, Block, Surroundings, Sequence[str]], None]


class FunctionalCompiler:
    """Each function works on its own copy of `state`, and returns the values that later steps may read."""

    def __init__(self, program: ProgramDraft, define_graph: DefineGraph) -> None:
        self.program = program
        self.options = program.options
        self.define_graph = define_graph

    def function(
        self, name: str, block: Block, scope: Surroundings, outputs: Sequence[str], decorator: str = ""
    ) -> None:
        """With one step, the function is that step's own, so the step is not nested again."""
        inner = scope.with_own_state(name)
        body = self.step(block[0], inner) if len(block) == 1 else self.block(block, inner)
        self.define(name, body, handed_back(outputs, scope), decorator)

    def define(self, name: str, body: list[str], result: str, decorator: str) -> None:
        changes_state = any(line.lstrip().startswith(("state[", "state.")) for line in body)
        copy = ["state = dict(state)"] if changes_state else []
        self.program.define(name, [*copy, *body, f"return {result}"], decorator=decorator)

    def block(self, block: Block, scope: Surroundings) -> list[str]:
        lines = []
        for step in block:
            if self.options["nesting"] == "containers" and is_container(step):
                lines += self.nested(f"{step.id}_whole", (step,), scope)
            else:
                lines += self.step(step, scope)
        return lines

    def body(self, name: str, block: Block, scope: Surroundings) -> list[str]:
        nest = block and self.options["nesting"] == "bodies"
        return self.nested(name, block, scope) if nest else self.block(block, scope)

    def nested(self, name: str, block: Block, scope: Surroundings) -> list[str]:
        outputs = self.program.written(block, scope)
        if self.needs_task(block):
            self.define_task(name, block, scope, outputs)
            result = self.program.result(f"{name}({scope.state()})")
        else:
            self.define_runnable(name, block, scope, outputs)
            result = self.program.invoke(name, scope.state())
        return [f"state.update({result})" if outputs else result]

    def needs_task(self, block: Block) -> bool:
        """With `exit` durability a finished subgraph is not saved, so its side effects need a task around them."""
        has_effects = contains(block, Task, Reply, Call)
        return self.options["subgraphs"] == "added" or (self.options["durability"] == "exit" and has_effects)

    def define_runnable(self, name: str, block: Block, scope: Surroundings, outputs: Sequence[str]) -> None:
        if self.program.graphs_in_entrypoint:
            self.define_graph(name, block, scope, outputs)
        else:
            self.function(name, block, scope, outputs, f"@entrypoint({self.program.cache})")

    def define_task(self, name: str, block: Block, scope: Surroundings, outputs: Sequence[str]) -> None:
        if self.options["subgraphs"] == "added" and not self.program.graphs_in_entrypoint:
            self.function(name, block, scope, outputs, "@task")
        else:
            self.define_runnable(f"{name}_inner", block, scope, outputs)
            self.program.define(name, [f"return {self.program.invoke(f'{name}_inner')} or {{}}"], decorator="@task")

    def step(self, step: Step, scope: Surroundings) -> list[str]:
        match step:
            case Task():
                arguments = self.program.work_arguments(step, scope)
                return self.keep(step, self.run_task(step, f"return {self.program.work(step, arguments)}", arguments))
            case Reply():
                return [self.run_task(step, f'say("{step.id}")', {})]
            case Set() | Stop():
                return assign(scope.assignment(step))
            case Ask():
                return self.keep(step, self.program.ask(step, scope))
            case Interview():
                return self.interview(step, scope)
            case Fail():
                lines = [self.run_task(step, f'raise Failure("{step.id}")', {})]
                return caught(lines) if step.caught else lines
            case Attempt():
                return caught(self.nested(f"{step.id}_body", step.body, scope))
            case Call():
                return self.call(step, scope)
            case Agent():
                return [self.agent(step, scope)]
            case If():
                return self.branch(step, scope)
            case Parallel():
                return self.parallel(step, scope)
            case ForEach():
                return self.concurrent(step, scope) if step.concurrent else self.for_each(step, scope)
            case Repeat():
                return self.loop(step, scope, [f"{step.id}_index"], f"range({step.limit})")
            case _:
                assert_never(step)

    def keep(self, step: Task | Ask, output: str) -> list[str]:
        key = f"{step.id}_output"
        return assign({key: output}) if key in self.program.read_keys else [output]

    def run_task(self, step: Step, line: str, arguments: Update) -> str:
        self.program.define(step.id, [line], commas(*arguments), "@task")
        return self.program.result(f"{step.id}({commas(*arguments.values())})")

    def interview(self, step: Interview, scope: Surroundings) -> list[str]:
        if self.options["mix"] != "asks-in-tasks":
            return self.block(step.body, scope)
        asks = f"[{self.program.interrupt('question')} for question in questions]"
        answers = self.program.ask_in_task("interview", asks, "questions", listed(self.program.questions(step, scope)))
        keys = {f"{ask.id}_output": f"answers[{number}]" for number, ask in enumerate(step.body)}
        kept = assign({key: answer for key, answer in keys.items() if key in self.program.read_keys})
        return [f"answers = {answers}", *kept] if kept else [answers]

    def call(self, step: Call, scope: Surroundings) -> list[str]:
        given, taken = self.program.call(step, scope)
        if self.needs_task(self.program.called(step).body):
            result = self.run_task(step, f"return {self.program.invoke(step.workflow)}", {"state": given})
        else:
            result = self.program.invoke(step.workflow, given)
        return [f"result = {result}", *assign(taken)] if taken else [result]

    def agent(self, step: Agent, scope: Surroundings) -> str:
        graph, prompt = f"{step.id}_graph", define_agent(self.program, step, scope)
        if self.needs_task((step,)):
            return self.run_task(step, self.program.invoke(graph), {"state": prompt})
        return self.program.invoke(graph, prompt)

    def branch(self, step: If, scope: Surroundings) -> list[str]:
        holds = self.program.tested(step, scope.holds(step.condition))
        lines = [f"if {holds}:", *indent(self.body(f"{step.id}_then", step.then, scope))]
        if step.otherwise:
            lines += ["else:", *indent(self.body(f"{step.id}_else", step.otherwise, scope))]
        return lines

    def parallel(self, step: Parallel, scope: Surroundings) -> list[str]:
        names = [f"{step.id}_branch{number}" for number in range(len(step.branches))]
        outputs = [self.program.written(branch, scope) for branch in step.branches]
        for name, branch, keys in zip(names, step.branches, outputs, strict=True):
            self.define_task(name, branch, replace(scope, forked=True), keys)
        lines = self.gather(listed(f"{name}({scope.state()})" for name in names), keep=any(outputs))
        return [*lines, "for result in results:", "    state.update(result)"] if any(outputs) else lines

    def concurrent(self, step: ForEach, scope: Surroundings) -> list[str]:
        outputs = [channel(step.result)] if step.result else []
        self.define_task(f"{step.id}_body", step.body, scope.inside(step), outputs)
        given, for_clause = self.program.for_each_item(step, scope, with_index=False)
        results = [scope.unwrapped(key, f'result["{key}"]') for key in outputs]
        collected = {f"{step.id}_output": f"[{result} for result in results]" for result in results}
        return self.gather(f"[{step.id}_body({given}) {for_clause}]", keep=bool(outputs)) + assign(collected)

    def gather(self, futures: str, *, keep: bool) -> list[str]:
        if self.options["async"]:
            return [f"futures = {futures}", f"{'results = ' if keep else ''}await asyncio.gather(*futures)"]
        if keep:
            return [f"futures = {futures}", "results = [future.result() for future in futures]"]
        return [f"for future in {futures}:", "    future.result()"]

    def for_each(self, step: ForEach, scope: Surroundings) -> list[str]:
        index, item, items = f"{step.id}_index", f"{step.id}_item", scope.value(step.items)
        start = assign({f"{step.id}_output": "[]"} if step.result and step.collect else {})
        if isinstance(step.items, Const) and item not in self.program.read_keys:
            return start + self.loop(step, scope, [index], f"range({len(step.items.value)})")
        return start + self.loop(step, scope, [index, item], f"enumerate({items})")

    def loop(self, step: ForEach | Repeat, scope: Surroundings, variables: list[str], source: str) -> list[str]:
        inner = replace(scope.inside(step), loop_variables=(*scope.loop_variables, *variables))
        body = self.body(f"{step.id}_body", step.body, inner) + assign(kept_result(step, inner))
        until = step.until if isinstance(step, Repeat) else None
        start, endings = {}, [self.program.tested(step, inner.holds(until))] if until else []
        if has_own_stop(step):
            start[f"{step.id}_stop"] = "False"
            endings.append(inner.read(f"{step.id}_stop"))
        if endings:
            body += [f"if {' or '.join(endings)}:", "    break"]
        return [*assign(start), f"for {commas(*variables)} in {source}:", *indent(body)]


def kept_result(loop: ForEach | Repeat, inner: Surroundings) -> Update:
    """What the end of an iteration writes to the loop's output."""
    if not loop.result:
        return {}
    key, result = f"{loop.id}_output", inner.value(loop.result)
    return {key: f"[*{inner.read(key)}, {result}]" if isinstance(loop, ForEach) and loop.collect else result}


def assign(update: Update) -> list[str]:
    return [f'state["{key}"] = {expression}' for key, expression in update.items()]


def caught(lines: list[str]) -> list[str]:
    return ["with suppress(Failure):", *indent(lines)]
