"""A process that loads the app once and never runs it. Each of its forks is the app as it was just after its import."""

import asyncio
import atexit
import gc
import logging
import os
import signal
import warnings
from contextlib import AsyncExitStack, suppress
from importlib.metadata import version
from multiprocessing.connection import Connection
from traceback import format_exc
from typing import Any, NoReturn

import langsmith
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.pregel import Pregel
from langgraph.store.base import BaseStore

from loopcheck.audit.langgraph.inside import loading, source
from loopcheck.audit.langgraph.inside.client import Client
from loopcheck.audit.langgraph.inside.effects import observe_effects
from loopcheck.audit.langgraph.inside.guard import Guard
from loopcheck.audit.langgraph.inside.models import Models
from loopcheck.audit.langgraph.inside.plain import plain
from loopcheck.audit.langgraph.inside.recorder import Recorder
from loopcheck.audit.langgraph.inside.storage import Storage, real_storage
from loopcheck.audit.langgraph.records import App, Conversation, Record, Refusal


def serve_forever(connection: Connection, app: App) -> NoReturn:
    try:
        atexit._clear()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        warnings.simplefilter("ignore")
        logging.disable()
        for prefix in ("LANGSMITH", "LANGCHAIN"):
            os.environ[f"{prefix}_TRACING"] = os.environ[f"{prefix}_TRACING_V2"] = "false"
        with langsmith.tracing_context(enabled=False):
            _Host(connection, app).serve()
    except Refusal as refusal:
        connection.send(("refused", str(refusal)))
    except BaseException as error:
        where = f" at {line}" if (line := source.raising_line(error)) else ""
        connection.send(("refused", f"cannot load the app: {type(error).__name__}: {error}{where}"))
    finally:
        os._exit(0)


def _warm_up() -> None:
    """LangGraph imports and caches much on its first run, which each fork would otherwise do again."""
    idle: Any = StateGraph(MessagesState).add_node("idle", lambda state: {}).add_edge(START, "idle")
    idle.compile(checkpointer=InMemorySaver()).invoke({"messages": ["hello"]}, {"configurable": {"thread_id": "0"}})


class _Host:
    def __init__(self, connection: Connection, app: App) -> None:
        self._connection, self._app = connection, app
        self._guard = Guard(app.allow)
        self._blocked: list[str] = []
        self._guard.on_block = self._blocked.append
        self._guard.install()
        self._stack = AsyncExitStack()
        try:
            made = loading.made(loading.graph_named(app.graph), Pregel | StateGraph, {"configurable": {}} | app.config)
            graph = asyncio.new_event_loop().run_until_complete(loading.opened(made, Pregel | StateGraph, self._stack))
        except Exception:
            if self._blocked:
                raise Refusal(
                    f"loading the app makes a blocked connection: to permit it, add --allow {self._blocked[0]}"
                ) from None
            raise
        self._graph = graph.compile() if isinstance(graph, StateGraph) else graph
        self._watched = [loading.named(spec) for spec in app.watch]
        _warm_up()
        self._real_storage = real_storage()
        self._globals = [(name, names, key, plain(names[key])) for name, names, key in source.module_values()]
        gc.freeze()  # so that forks neither copy nor finalise what is here

    def serve(self) -> None:
        self._connection.send(("loaded", (version("langgraph"), self._blocked, dict(os.environ))))
        while conversation := self._connection.recv():
            if not (child := os.fork()):
                self._live_as_run(conversation)
            self._connection.send(("exit", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))

    def _live_as_run(self, conversation: Conversation) -> NoReturn:
        try:
            if conversation.is_async:
                asyncio.run(self._run(conversation))
            else:
                self._run(conversation).send(None)  # with no loop, since a sync app may call `asyncio.run` itself
                raise RuntimeError("the checkpointer or the store needs an event loop")
        except Refusal as refusal:
            self._connection.send(("refused", str(refusal)))
        except Exception:
            if not conversation.is_async:  # as an async checkpointer does without a loop
                self._connection.send(
                    ("record", (Record(ending="error", error=format_exc(0), wants_async=True), conversation))
                )
                os._exit(0)
            self._connection.send(("refused", f"the run could not be set up: {format_exc(0)}"))
        except SystemExit as leaving:
            os._exit(leaving.code if isinstance(leaving.code, int) else 1)
        finally:
            os._exit(1)

    async def _run(self, conversation: Conversation) -> None:
        app = self._app

        def deliver(record: Record) -> NoReturn:
            if record.ending == "paused":
                storage.save()
            if conversation.close_look or conversation.mode in ("unpaused", "warm"):
                record.globals = self._changed_globals()
            self._connection.send(("record", (record, conversation)))
            os._exit(0)

        recorder = Recorder(conversation, deliver)
        self._guard.on_block = lambda address: recorder.end("blocked", address)
        if conversation.is_async:
            asyncio.get_running_loop().set_task_factory(source.task_that_knows_its_line)
        saver, store = await self._given(app.checkpointer, BaseCheckpointSaver), await self._given(app.store, BaseStore)
        if saver is not None:  # fails here, and not as a finding, if it does not suit a sync or an async app
            thread = {"configurable": {"thread_id": conversation.thread}}
            _ = await saver.aget_tuple(thread) if conversation.is_async else saver.get_tuple(thread)
        storage = Storage(recorder, self._graph, self._real_storage, saver, store)
        recorder.changed_by_saving = storage.changes
        recorder.install()
        Models(recorder, app.replies).install()
        observe_effects(recorder, self._watched)
        client = Client(app, self._graph, recorder, storage, lambda: self._connection.send(("tick", None)))
        calls = client.calls()
        with suppress(StopIteration):
            name, arguments, options = next(calls)
            while True:
                try:
                    if conversation.is_async:
                        result = await getattr(client.graph, f"a{name}")(*arguments, **options)
                    else:
                        result = getattr(client.graph, name)(*arguments, **options)
                except Exception as error:
                    name, arguments, options = calls.throw(error)
                else:
                    name, arguments, options = calls.send(result)
        recorder.end(recorder.record.ending)

    def _changed_globals(self) -> dict[str, Any]:
        return {name: now for name, names, key, was in self._globals if (now := plain(names.get(key))) != was}

    async def _given(self, spec: Any, kind: type) -> Any:
        return (
            None if spec is None else await loading.opened(loading.made(loading.named(spec), kind), kind, self._stack)
        )
