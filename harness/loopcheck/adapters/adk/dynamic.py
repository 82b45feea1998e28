"""Writes a workflow as Python control flow around `ctx.run_node`."""

from collections.abc import Sequence

from loopcheck.adapters.adk import asking
from loopcheck.adapters.adk.agents import AgentWriter
from loopcheck.kit import Hooks, Site, indent, walk
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Agent, Ask, Fail, Reply, Task, Workflow


def dynamic_source(workflow: Workflow, options: Options) -> str:
    writer = _Writer(options)
    functions = walk(workflow, writer)
    root = 'flow = Workflow(name="flow", edges=[("START", begin, workflow)])'
    return "\n".join([*writer.agents.lines, *writer.children.values(), functions, "def begin():\n    return {}", root])


class _Writer(Hooks):
    def __init__(self, options: Options) -> None:
        super().__init__(asynchronous=True)
        self._as_output = options["asking"] == "as-output"
        self.agents = AgentWriter()
        self.children: dict[str, str] = {}

    def _child(self, name: str, argument: str, body: Sequence[str], decorator: str = "@node") -> str:
        self.children[name] = "\n".join([decorator, f"def {name}(ctx, node_input):", *indent(body)])
        return self.call(name, argument)

    def task(self, step: Task, site: Site, arguments: str) -> str:
        return self._child("task", f"[{arguments}]", ["return work(*node_input)"])

    def ask(self, step: Ask, site: Site) -> str:
        if self._as_output:
            return self._child("ask", site.label(step.id), ["return RequestInput(payload=node_input)"])
        body = [*asking.unless_answered("node_input"), f"return {asking.answer('node_input')}"]
        return self._child("ask", site.label(step.id), body, "@node(rerun_on_resume=True)")

    def agent(self, step: Agent, site: Site) -> list[str]:
        return [self.call(self.agents.define(step, site.name(step.id)), f"json.dumps({site.label(step.id)})")]

    def reply(self, step: Reply, site: Site) -> str:
        return self._child("say", repr(step.id), ["return Event(message=node_input)"])

    def fail(self, step: Fail, site: Site) -> str:
        return self._child("fail", repr(step.id), ["raise Failure(node_input)"])

    def function(self, name: str, body: Sequence[str]) -> list[str]:
        head = ["@node(rerun_on_resume=True)", f"async def {name}(ctx, node_input):"]
        return [*head, *indent(["scope = dict(node_input)", *body])]

    def call(self, name: str, argument: str) -> str:
        return f"await ctx.run_node({name}, {argument})"

    def fork(self, calls: Sequence[tuple[str, str]]) -> str:
        started = (f"ctx.run_node({name}, {argument}, use_sub_branch=True)" for name, argument in calls)
        return f"await asyncio.gather({', '.join(started)})"

    def caught(self) -> str:
        return "Exception"  # A child's error arrives wrapped in a class that is not public.
