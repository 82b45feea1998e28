"""Talks to the graph as the app's server would: starts it, and answers what it asks."""

import copy
import pickle
from collections.abc import Callable, Generator
from traceback import walk_tb
from typing import Any, TypeAlias

from langgraph.channels import UntrackedValue
from langgraph.types import Command

from loopcheck.audit.langgraph.inside import source
from loopcheck.audit.langgraph.inside.plain import plain
from loopcheck.audit.langgraph.inside.recorder import Recorder
from loopcheck.audit.langgraph.inside.storage import Storage
from loopcheck.audit.langgraph.records import App, Ask, Given
from loopcheck.audit.langgraph.values import show

Calls: TypeAlias = Generator[tuple[str, tuple[Any, ...], dict[str, Any]], Any, None]
"""Yields the name and arguments of each call on the graph, so that one client serves sync and async apps."""

_MAX_SURPRISES = 3
_ONE_PROCESS = ("warm", "warm by id", "repeat")


class Client:
    def __init__(self, app: App, graph: Any, recorder: Recorder, storage: Storage, tick: Callable[[], None]) -> None:
        self._app, self._recorder, self._storage, self._tick = app, recorder, storage, tick
        self._talk, self._record = recorder.conversation, recorder.record
        self.graph = graph.copy({"checkpointer": storage.saver, "store": storage.store})
        if graph.cache is not None:
            from langgraph.cache.memory import InMemoryCache

            self.graph.cache = InMemoryCache()
        configurable = app.config.get("configurable", {}) | {"thread_id": self._talk.thread}
        self._config = app.config | {"configurable": configurable}
        self._script = pickle.loads(self._talk.script) if self._talk.script else []
        if self._talk.mode == "unpaused":
            recorder.answer_at_once = self._answer_at_once

    def calls(self) -> Calls:
        talk, record = self._talk, self._record
        if talk.requests and not (yield "get_state", (self._config,), {}).created_at:
            self._recorder.end("unsaved")
        self._arrange_crash()
        while record.ending == "paused":
            if talk.requests >= talk.max_requests:
                self._recorder.end("endless")
            answering = talk.open[len(talk.open) // 2 :] if talk.mode == "fresh" else talk.open
            message = self._next_message(answering)
            yield from self._send(message)
            if talk.mode == "repeat" and answering:
                yield from self._send_again(message, answering)
            if talk.mode not in _ONE_PROCESS:
                return

    def _next_message(self, answering: list[Ask]) -> Any:
        talk, say = self._talk, self._record.requests.append
        recovering, talk.crashed = talk.crashed, False
        if not talk.requests:
            say(f"Start with {show(plain(self._app.input))}")
            return copy.deepcopy(self._app.input)
        if recovering or not answering:
            say("The process dies; go on with invoke(None)" if recovering else "Go on from the breakpoint")
            return None
        answers = {ask.id: self._known_answer(ask) for ask in answering}
        given = [Given(ask, plain(answers[ask.id]), talk.requests + 1) for ask in answering]
        self._record.given += given
        say("Answer " + " and ".join(f"{show(one.ask.question)} with {show(one.answer)}" for one in given))
        first = answers[answering[0].id]
        is_bare = talk.mode == "warm" and len(answering) == 1 and not talk.hidden_asks and first is not None
        return Command(resume=first if is_bare else answers)

    def _send(self, message: Any) -> Calls:
        talk, recorder, record = self._talk, self._recorder, self._record
        self._tick()
        talk.requests += 1
        recorder.raised, recorder.at_breakpoint = [], False
        # Saving each step before the next begins keeps a race with the saving thread out of the comparison.
        options = {"durability": "sync", "context": self._app.context, "output_keys": self.graph.stream_channels_asis}
        try:
            result = yield "invoke", (message, self._config), options
        except Exception as error:
            self._note_error(error)
            return
        listed = result.pop("__interrupt__", ()) if isinstance(result, dict) else ()
        talk.open = [ask for one in {one.id: one for one in listed}.values() if (ask := self._ask_behind(one))]
        for ask in talk.open:  # as a task's is, though nothing waits for that task
            ask.caught_at = None
        talk.hidden_asks = len(recorder.raised) > len(talk.open)
        for ask, _ in recorder.raised:
            if ask.caught_at is None:
                talk.reached[ask.site.task] = ask.position
        record.ending = "paused" if listed or recorder.at_breakpoint else "done"
        if record.ending == "done":
            for ask, pause in recorder.raised:
                ask.caught_at = ask.caught_at or source.catching_line(pause)
            if result is None and not isinstance(self.graph.stream_channels_asis, str):  # as when nothing was written
                result = (yield "get_state", (self._config,), {}).values
            self._note_state(result)

    def _send_again(self, message: Any, answered: list[Ask]) -> Calls:
        """As a client's retry would. LangGraph means a node's next ask to take such an answer, so none is sent then."""
        record = self._record
        if {ask.site.task for ask in answered} & {ask.site.task for ask, _ in self._recorder.raised}:
            record.repeats_withheld += 1
            return
        if record.error or self._recorder.at_breakpoint:  # where any request goes on
            return
        record.repeats_sent += 1
        record.requests.append("Send the same answer again, under the same id")
        before = record.ending, record.state, record.restored
        yield from self._send(message)
        if (record.ending == "error" and record.raised_in == "engine") or record.state is None:  # refused, or ignored
            record.ending, record.state, record.restored = before
            record.error = ""

    def _ask_behind(self, listed: Any) -> Ask | None:
        raised = [(ask, pause) for ask, pause in self._recorder.raised if ask.id == listed.id]
        exact = (ask for ask, pause in raised if pause.args[0][0].value is listed.value)
        return next(exact, raised[0][0] if raised else None)

    def _known_answer(self, ask: Ask) -> Any:
        sheet = self._talk.answers
        occasion = ask.site.task, ask.position
        known = sheet.take(ask.site.place, ask.question, occasion)
        self._talk.surprises += known is None
        if self._talk.surprises > _MAX_SURPRISES and self._talk.mode != "unpaused":
            self._recorder.end("endless")
        return pickle.loads(known or sheet.last or pickle.dumps(None))

    def _answer_at_once(self, ask: Ask, question: Any) -> Any:
        number = len(self._record.given)
        if number >= self._app.max_asks:
            self._recorder.end("endless")
        if not self._talk.script:
            answer = self._known_answer(ask)
        elif self._app.answering or self._script:
            answer = self._scripted_answer(question, number)
            self._talk.answers.note(ask.site.place, ask.question, pickle.dumps(answer))
        else:
            self._recorder.end("paused", f"it asks {show(ask.question)}, and no answer was given (--answer)")
        self._record.given.append(Given(ask, plain(answer), 1))
        return answer

    def _scripted_answer(self, question: Any, number: int) -> Any:
        if not self._app.answering:
            return copy.deepcopy(self._script[min(number, len(self._script) - 1)])
        try:
            return copy.deepcopy(self._app.answering(question))
        except Exception as error:  # which the app must not get to catch
            self._recorder.end("paused", f"the function that answers raised {error!r}")

    def _arrange_crash(self) -> None:
        talk = self._talk

        def die() -> None:
            talk.crashed, talk.open = True, []
            self._record.crashes.append(talk.requests)
            self._recorder.end("paused")

        if talk.mode == "crash between":
            self._storage.crash_after_each_step(die)
        elif (
            talk.mode == "crash within"
            and (asks := {(one.site.task, one.position) for one in talk.open}) - talk.crashed_at
        ):
            talk.crashed_at |= asks
            self._storage.crash_before_a_result_is_saved(die)

    def _note_state(self, state: Any) -> None:
        record, graph = self._record, self.graph
        if isinstance(graph.stream_channels_asis, str) or not isinstance(state, dict):
            record.state, record.restored = plain(state), plain(self._storage.restored(state))
            return
        unsaved = [key for key, channel in graph.channels.items() if isinstance(channel, UntrackedValue)]
        record.unsaved = {key: plain(state.get(key)) for key in unsaved}
        record.state = plain({key: state[key] for key in state if key not in unsaved or key in graph.output_channels})
        record.restored = plain({key: self._storage.restored(state[key]) for key in state if key not in unsaved})

    def _note_error(self, error: Exception) -> None:
        record, line = self._record, source.raising_line(error)
        files = [frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__)]
        record.ending, record.error = "error", f"{type(error).__name__}: {error}"
        record.error_site = record.error_site._replace(line=line or record.error_site.line, request=self._talk.requests)
        if any("serde" in file for file in files):
            record.raised_in = "serialiser"
        else:
            record.raised_in = "app" if line or record.error_site.node or "langgraph" not in files[-1] else "engine"
        record.wants_async |= (
            isinstance(error, TypeError | NotImplementedError | RuntimeError) and "sync" in str(error).lower()
        )
