"""How an engine spells a task, an ask and the like. Each hook returns Python source."""

from collections.abc import Sequence
from typing import TypeAlias, assert_never

from loopcheck.errors import AdapterError
from loopcheck.kit import scope
from loopcheck.kit.scope import Site
from loopcheck.kit.source import indent, listed
from loopcheck_strategies.workflow import Agent, Ask, Fail, Interview, Reply, Set, Stop, Task

Leaf: TypeAlias = Task | Ask | Interview | Reply | Set | Stop | Fail | Agent


class Failure(Exception):
    """What a `fail` step raises, with its id."""


class Hooks:
    """Override what your engine spells differently. The last four serve only `walk`."""

    def __init__(self, *, asynchronous: bool = False) -> None:
        self.asynchronous = asynchronous

    def awaited(self, call: str) -> str:
        return f"await {call}" if self.asynchronous else call

    def task(self, step: Task, site: Site, arguments: str) -> str:
        """An expression for the task's output. `arguments` are those of `Probe.task`."""
        return f"work({arguments})"

    def ask(self, step: Ask, site: Site) -> str:
        """An expression for the answer."""
        return self.awaited(f"ask({site.label(step.id)})")

    def reply(self, step: Reply, site: Site) -> str:
        return f"say({step.id!r})"

    def fail(self, step: Fail, site: Site) -> str:
        return f"raise Failure({step.id!r})"

    def agent(self, step: Agent, site: Site) -> list[str]:
        """Statements that run the agent, or none if the adapter makes something else of its node."""
        raise AdapterError(f"the hooks cannot write the agent {step.id}, so leave out the feature `agent`")

    def note(self, row: str) -> list[str]:
        """Statements that add a row to the ledger in the engine's state."""
        return []

    def function(self, name: str, body: Sequence[str]) -> list[str]:
        return [f"{'async ' * self.asynchronous}def {name}(scope):", *indent(body)]

    def call(self, name: str, argument: str) -> str:
        """An expression for the scope that the function returns."""
        return self.awaited(f"{name}({argument})")

    def fork(self, calls: Sequence[tuple[str, str]]) -> str:
        """An expression for the scopes that these functions return, when called side by side with these arguments."""
        started = [f"{name}({argument})" for name, argument in calls]
        return f"await asyncio.gather({', '.join(started)})" if self.asynchronous else listed(started)

    def caught(self) -> str:
        """An expression for the exception that a `fail` step reaches its handler as."""
        return "Failure"


def statements(step: Leaf, site: Site, hooks: Hooks) -> list[str]:
    def note(done: Leaf, points: int = 0) -> list[str]:
        return hooks.note(f"[{done.id!r}, {site.path}, {points}]")

    match step:
        case Task():
            saw = listed(f"scope.get({scope.key(ref)!r}, ...)" for ref in step.reads)
            arguments = f"{step.id!r}, {saw}" + ("" if site.lane == "[]" else f", {site.lane}")
            return [f"{scope.slot(step.id)} = {hooks.task(step, site, arguments)}", *note(step, step.points)]
        case Ask() | Interview():
            asks = (step,) if isinstance(step, Ask) else step.body
            # A node may start again at each answer, so nothing is noted before the last.
            answers = [f"{scope.slot(ask.id)} = {hooks.ask(ask, site)}" for ask in asks]
            return answers + [line for ask in asks for line in note(ask)]
        case Reply():
            return [hooks.reply(step, site), *note(step)]
        case Set():
            return [scope.assign(step), *note(step)]
        case Stop():
            return [scope.stop(site)]
        case Fail():
            return [hooks.fail(step, site)]
        case Agent():
            return hooks.agent(step, site)
        case _:
            assert_never(step)
