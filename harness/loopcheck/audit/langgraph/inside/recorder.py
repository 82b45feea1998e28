"""Notes what one process of the app does: its nodes' visits, its asks and its effects."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Final, NoReturn

from langgraph import types
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.pregel import _algo, _retry

from loopcheck.audit.langgraph.inside import source
from loopcheck.audit.langgraph.inside.intercept import intercept
from loopcheck.audit.langgraph.inside.plain import plain
from loopcheck.audit.langgraph.records import Ask, Conversation, Effect, Ending, Plain, Record, Site, Visit

_MAX_RAISES: Final = 200
"""In one run of one node: it is catching them in a loop."""


@dataclass
class Attempt:
    site: Site
    replaying: bool = False
    raised: list[tuple[Ask, GraphInterrupt]] = field(default_factory=list)


_attempt: ContextVar[Attempt] = ContextVar("attempt")


class Recorder:
    def __init__(self, conversation: Conversation, deliver: Callable[[Record], NoReturn]) -> None:
        self.conversation = conversation
        self.record = Record()
        self.raised: list[tuple[Ask, GraphInterrupt]] = []
        self.at_breakpoint = False
        self.answer_at_once: Callable[[Ask, Any], Any] | None = None
        self.changed_by_saving: Callable[[Any], bool] = lambda value: False
        self.lock = threading.RLock()
        self._deliver = deliver
        self._attempts: dict[str, Attempt] = {}

    def install(self) -> None:
        intercept(types.interrupt, self._ask)
        intercept(_algo.should_interrupt, self._breakpoint)
        intercept(_retry.run_with_retry, self._run)
        intercept(_retry.arun_with_retry, self._run_async)

    def end(self, ending: Ending, error: str = "") -> NoReturn:
        """From any thread, and however deep in the app's code."""
        with self.lock:
            self.record.ending = ending
            if error:
                self.record.error, self.record.error_site = error, self.site()
            self._deliver(self.record)

    def site(self, fallback_line: str = "") -> Site:
        site = _attempt.get(Attempt(Site())).site
        return site._replace(
            line=source.running_line() or fallback_line or site.line, request=self.conversation.requests
        )

    @contextmanager
    def effect(self, kind: Any, name: str, content: Plain, fallback_line: str = "") -> Iterator[None]:
        """A call that pauses has not happened yet, and one that passes an ask on its way is not a repeat."""
        attempt = _attempt.get(Attempt(Site()))
        effect = Effect(kind, name, content, self.site(fallback_line))
        paused = False
        try:
            yield
        except GraphInterrupt:
            paused = True
            raise
        finally:
            if not paused:
                effect.replayed = attempt.replaying
                self.record.effects.append(effect)

    def note(self, kind: Any, name: str, content: Plain) -> None:
        with self.effect(kind, name, content):
            pass

    def _ask(self, original: Callable[..., Any], value: Any, *arguments: Any, **keywords: Any) -> Any:
        pad, attempt = get_config()["configurable"]["__pregel_scratchpad"], _attempt.get(Attempt(Site()))
        ask = Ask(self.site(), 0, plain(value))

        def counting() -> int:
            ask.position = position = int(count())
            if self.answer_at_once and position == len(pad.resume):
                pad.resume.append(self.answer_at_once(ask, value))
            return position

        with self.lock:
            count = pad.interrupt_counter
            object.__setattr__(pad, "interrupt_counter", counting)
            self.record.asks.append(ask)
            try:
                answer = original(value, *arguments, **keywords)
                ask.answered = True
                return answer
            except GraphInterrupt as pause:
                ask.id, ask.position = pause.args[0][0].id, len(pad.resume)
                attempt.raised.append((ask, pause))
                self.raised.append((ask, pause))
                if len(attempt.raised) > _MAX_RAISES:
                    _note_caught(attempt.raised[:1], "")
                    self.end("endless")
                raise
            finally:
                object.__setattr__(pad, "interrupt_counter", count)
                attempt.replaying &= ask.position < self.conversation.reached.get(ask.site.task, 0)

    def _breakpoint(self, original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        tasks = original(*arguments, **keywords)
        self.record.breakpoints += bool(tasks)
        self.at_breakpoint |= bool(tasks) and not self.answer_at_once
        return [] if self.answer_at_once else tasks

    def _run(self, original: Callable[..., Any], task: Any, *arguments: Any, **keywords: Any) -> Any:
        with self._visit(task):
            return original(task, *arguments, **keywords)

    async def _run_async(self, original: Callable[..., Any], task: Any, *arguments: Any, **keywords: Any) -> Any:
        with self._visit(task):
            return await original(task, *arguments, **keywords)

    @contextmanager
    def _visit(self, task: Any) -> Iterator[None]:
        function = source.function_of(task.proc)
        attempt, outer = self._begin(task, source.defining_line(function))
        visit = Visit(attempt.site, plain(task.input) if self.conversation.close_look else None)
        token = _attempt.set(attempt)
        try:
            yield
        except GraphBubbleUp:
            outer.raised += attempt.raised  # whoever called this subgraph or task may yet catch it
            raise
        except Exception:
            _note_caught(attempt.raised, "")
            if not self.record.error_site.node:
                self.record.error_site = attempt.site
            self._finish(visit, task, function)
            raise
        else:
            _note_caught(attempt.raised, attempt.site.line)
            self._finish(visit, task, function)
        finally:
            _attempt.reset(token)

    def _begin(self, task: Any, line: str) -> tuple[Attempt, Attempt]:
        """The new attempt, and the one around it."""
        namespace = task.config["configurable"]["checkpoint_ns"]
        around, calls = namespace.rpartition("|")[0], ""
        while around and around not in self._attempts:  # a node's later calls of a subgraph are numbered
            around, _, number = around.rpartition("|")
            calls += number if number.isdigit() else ""
        outer = self._attempts.get(around, Attempt(Site()))
        node = f"{outer.site.node} > {task.name}" if outer.site.node else task.name
        place = f"{outer.site.place}{calls}/{task.name}{_numbers(task.path)}"
        is_tool_node = any(hasattr(step, "tools_by_name") for step in getattr(task.proc, "steps", ()))
        site = Site(node, place, task.id, line, self.conversation.requests, is_tool_node)
        attempt = self._attempts[namespace] = Attempt(site, task.id in self.conversation.reached)
        return attempt, outer

    def _finish(self, visit: Visit, task: Any, function: Any) -> None:
        self.record.visits.append(visit)
        if not self.conversation.close_look:
            return
        written = {key: value for key, value in task.writes if not key.startswith(("branch:", "__resume", "__pregel"))}
        visit.wrote = plain(written)
        visit.changed_by_saving = [key for key, value in written.items() if self.changed_by_saving(value)]
        if isinstance(visit.read, dict) and isinstance(after := plain(task.input), dict):
            visit.changed_in_place = [key for key, value in visit.read.items() if after.get(key) != value]
        if function:
            visit.globals_used = list(function.__code__.co_names)


def _note_caught(raised: list[tuple[Ask, GraphInterrupt]], otherwise: str) -> None:
    for ask, pause in raised:
        ask.caught_at = source.catching_line(pause) or otherwise


def _numbers(path: Any) -> list[int]:
    """Of a task's path, which says which `Send` or which call it is."""
    if isinstance(path, tuple | list):
        return [number for part in path for number in _numbers(part)]
    return [path] if type(path) is int else []
