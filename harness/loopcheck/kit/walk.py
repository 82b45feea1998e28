"""Writes a workflow as ordinary functions, for an engine that replays code."""

from typing import assert_never

from loopcheck.kit import scope
from loopcheck.kit.hooks import Hooks, statements
from loopcheck.kit.scope import Site, slot
from loopcheck.kit.source import indent
from loopcheck_strategies.workflow import (
    Agent,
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
    Workflow,
)


def walk(workflow: Workflow, hooks: Hooks) -> str:
    """A function for each branch, call and interview, and then `workflow`. Each takes a scope and returns it."""
    walker = _Walker(workflow, hooks)
    walker.define("workflow", [*scope.declare(workflow.variables), *walker.block(workflow.body, Site())])
    return "\n\n\n".join(walker.functions.values()) + "\n"


class _Walker:
    def __init__(self, workflow: Workflow, hooks: Hooks) -> None:
        self.workflow = workflow
        self.hooks = hooks
        self.functions: dict[str, str] = {}

    def define(self, name: str, body: list[str]) -> str:
        self.functions[name] = "\n".join(self.hooks.function(name, [*body, "return scope"]))
        return name

    def block(self, block: Block, site: Site) -> list[str]:
        return [line for step in block for line in self.step(step, site)] or ["pass"]

    def step(self, step: Step, site: Site) -> list[str]:
        hooks = self.hooks
        match step:
            case Fail(caught=True):
                return self.guarded(statements(step, site, hooks), [])
            case Task() | Ask() | Reply() | Set() | Stop() | Fail() | Agent():
                return statements(step, site, hooks)
            case Interview():
                name = self.define(site.name(step.id), statements(step, site, hooks))
                return [f"scope = dict({hooks.call(name, 'dict(scope)')})"]
            case If():
                otherwise = ["else:", *indent(self.block(step.otherwise, site))] if step.otherwise else []
                return [f"if {scope.holds(step.condition)}:", *indent(self.block(step.then, site)), *otherwise]
            case Parallel() | ForEach(concurrent=True):
                return self.fork(step, site)
            case ForEach() | Repeat():
                return self.loop(step, site)
            case Call():
                called = self.workflow.called_by(step)
                body = [*scope.enter_call(step, called), *self.block(called.body, site.inside(step))]
                call = hooks.call(self.define(site.name(step.id), body), "dict(scope)")
                return [f"end = {call}", *scope.leave_call(step, called, "end")]
            case Attempt():
                return [*scope.remember(step), *self.guarded(self.block(step.body, site), scope.undo(step))]
            case _:
                assert_never(step)

    def guarded(self, body: list[str], handler: list[str]) -> list[str]:
        return ["try:", *indent(body), f"except {self.hooks.caught()}:", *indent(handler or ["pass"])]

    def loop(self, loop: scope.Loop, site: Site) -> list[str]:
        body = [*self.block(loop.body, site.inside(loop)), *scope.keep_result(loop)]
        if early := scope.ends_early(loop):
            body += [f"if {early}:", "    break"]
        index = slot(loop.id, "index")
        if isinstance(loop, Repeat):
            head = f"for {index} in range({loop.limit}):"
        else:
            head = f"for {index}, {slot(loop.id, 'item')} in enumerate({scope.read(loop.items)}):"
        return [*scope.enter_loop(loop), head, *indent(body)]

    def fork(self, fork: Parallel | ForEach, site: Site) -> list[str]:
        inner = site.inside(fork) if isinstance(fork, ForEach) else site
        calls = [
            (self.define(site.name(block[0].id) + "_branch", self.block(block, inner)), f"scope | {values!r}")
            for block, values in scope.branches(fork)
        ]
        return [f"ends = {self.hooks.fork(calls) if calls else '[]'}", *scope.merge(fork, self.workflow)]
