"""Builds and drives a LangGraph workflow through LangGraph's public API."""

import asyncio
import base64
import contextlib
import functools
import inspect
import pickle
import sqlite3
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, TypedDict

import langsmith
from langchain_core.callbacks import BaseCallbackHandler, dispatch_custom_event
from langgraph import errors, types
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config, get_stream_writer
from langgraph.pregel import Pregel
from langgraph.runtime import get_runtime
from langgraph.types import Command, RetryPolicy, StateSnapshot
from pydantic import AfterValidator, ValidationError

Data = dict[str, Any]
HAS_VERSION_2 = "version" in inspect.signature(Pregel.invoke).parameters
HAS_RESPONSE_SCHEMAS = "response_schema" in inspect.signature(types.interrupt).parameters
DRAINED: Any = getattr(errors, "GraphDrained", ())
RETRY = RetryPolicy(initial_interval=0, jitter=False, retry_on=ConnectionError)
INVALID = "an invalid answer"


class Failure(Exception):
    """The error that a workflow raises on purpose."""


def extend(old: list[Any], new: list[Any] | None) -> list[Any]:
    """A reducer that appends, and that None clears."""
    return [] if new is None else old + new


def extend_by_batch(old: list[Any], batch: Sequence[list[Any] | None]) -> list[Any]:
    return functools.reduce(extend, batch, old)


def schema(*values: str, lists: tuple[str, ...] = (), channel: object = extend) -> Any:
    """A state schema with a last-value channel for each of `values`, and an appending one for each of `lists`."""
    fields = dict.fromkeys(values, Any) | dict.fromkeys(lists, Annotated[list, channel])
    return TypedDict("State", fields, total=False)  # type: ignore[operator]


@functools.lru_cache(maxsize=256)
def outputs(*names: str) -> Any:
    return schema(*names, "ledger")


def pick(state: Data, *names: str) -> Data:
    return {name: state[name] for name in names if name in state}


def say(text: str) -> None:
    """Send a reply both ways: a streaming client reads the custom stream, and any other has a callback."""
    get_stream_writer()(text)
    dispatch_custom_event("reply", text)


def draining(work: Callable[..., Any]) -> Callable[..., Any]:
    """A task asks the run to stop after it, as a server that shuts down does. Its repeats do not, so the run ends."""
    seen: set[str] = set()

    def work_and_drain(*arguments: Any) -> Any:
        if repr(arguments) not in seen:
            seen.add(repr(arguments))
            runtime: Any = get_runtime()
            runtime.control.request_drain()
        return work(*arguments)

    return work_and_drain


class Flaky:
    """Gives its argument back, but fails the first time that each of LangGraph's tasks calls it."""

    def __init__(self) -> None:
        self.failed: set[str] = set()

    def __call__(self, result: Any) -> Any:
        place = get_config()["configurable"]["checkpoint_ns"]
        if place not in self.failed:
            self.failed.add(place)
            raise ConnectionError("try again")
        return result


class RunCache(InMemoryCache[Any]):
    """Two runs ask the same questions, so a key names the run that is being served."""

    run = ""

    def key(self, *arguments: Any) -> str:
        return repr((self.run, arguments))


def validate(answer: Any) -> Any:
    if answer == INVALID:
        raise ValueError(INVALID)
    return answer


Valid = Annotated[Any, AfterValidator(validate)]


class Replies(BaseCallbackHandler):
    run_inline = True

    def __init__(self) -> None:
        self.texts: list[str] = []

    def on_custom_event(self, name: str, data: Any, **_: Any) -> None:
        self.texts.append(data)


class Engine:
    """One compiled workflow and its checkpointer. A run is a thread."""

    def __init__(self, build: Callable[..., Any], task: Callable[..., Any], options: Data, saved: str | None) -> None:
        self.options = options
        self.has_ledger = options["api"] == "graph" and options["mix"] != "both-apis"
        self.loop = asyncio.new_event_loop() if options["async"] else None
        self.streamed: dict[str, list[Data]]
        self.open: dict[str, dict[str, Data]]
        stored, self.streamed, self.open = pickle.loads(base64.b64decode(saved)) if saved else (None, {}, {})
        self.cache = RunCache()
        self.saver = self.memory_saver(stored) if options["saver"] == "memory" else self.sqlite_saver(stored)
        self.graph = build(task, self.saver, self.cache)

    def memory_saver(self, stored: Data | None) -> Any:
        saver = InMemorySaver()
        for name, table in (stored or {}).items():
            getattr(saver, name).update(table)
        return saver

    def sqlite_saver(self, stored: bytes | None) -> Any:
        import aiosqlite
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        if stored:
            self.database.deserialize(stored)

        async def connect() -> Any:
            connection: Any = await aiosqlite.Connection(lambda: self.database, iter_chunk_size=64)
            connection.is_alive = lambda: True  # Older savers call it, and aiosqlite 0.22 dropped it.
            return AsyncSqliteSaver(connection)

        return self.loop.run_until_complete(connect()) if self.loop else SqliteSaver(self.database)

    def save(self) -> str:
        stored: Data | bytes
        if self.options["saver"] == "memory":
            stored = {name: dict(table) for name, table in vars(self.saver).items() if isinstance(table, dict)}
        else:
            stored = self.database.serialize()
        return base64.b64encode(pickle.dumps((stored, self.streamed, self.open))).decode()

    def close(self) -> None:
        if self.loop and self.loop.is_running():  # It hangs in another thread.
            self.loop.call_soon_threadsafe(self.loop.stop)
        elif self.loop:
            if self.options["saver"] == "sqlite":
                self.loop.run_until_complete(self.saver.conn.close())
            self.loop.close()
        elif self.options["saver"] == "sqlite":
            self.database.close()

    def start(self, run: str) -> Data:
        return self.request(run, {"lane": [], "path": []}, thread(run))

    def resume(self, run: str, answers: list[Data]) -> Data:
        bare = answers[0]["id"] is None
        resume = answers[0]["value"] if bare else {answer["id"].split()[0]: answer["value"] for answer in answers}
        ids = [answer["id"] for answer in answers]
        asks = [ask for key, ask in self.open.get(run, {}).items() if bare or key in ids]
        asking = self.options["asking"] if asks else "plain"
        update = {"ledger": asks} if asking == "with-update" and self.has_ledger else None
        try:
            if asking == "validated" and HAS_RESPONSE_SCHEMAS:
                invalid = INVALID if bare else dict.fromkeys(resume, INVALID)
                with contextlib.suppress(ValidationError):
                    self.request(run, Command(resume=invalid), self.config(run))
            return self.request(run, Command(resume=resume, update=update), self.config(run))
        except RuntimeError as error:
            if "multiple pending interrupts" not in str(error):
                raise
            return {"status": "refused", "error": str(error)}

    def config(self, run: str) -> Any:
        return self.state(run).config if self.options["checkpoint_id"] else thread(run)

    def request(self, run: str, message: Any, config: Data) -> Data:
        self.cache.run = run
        replies = Replies()
        try:
            interrupts = self.send_past_drains(run, message, config, replies)
            while self.options["extra"] == "breakpoints" and not interrupts and self.state(run).next:
                interrupts = self.send(run, None, thread(run), replies)
        except Failure as failure:
            self.open[run] = {}
            return {"status": "failed", "error": repr(failure), "replies": replies.texts}
        except Exception as error:
            self.finish_background_work(error)
            raise
        paused = bool(interrupts)
        if self.options["pending"] == "state":
            interrupts = self.state(run).interrupts
            paused = bool(interrupts)
        elif self.options["pending"] == "tasks":
            # A node that calls several subgraphs shows only one, so only a pure graph is read to the bottom.
            state = self.call(self.graph, "get_state", thread(run), subgraphs=self.has_ledger)
            paused = bool(state.next)
            interrupts = list(interrupts_of_tasks(state)) if paused else []
        self.open[run] = {self.key(interrupt): interrupt.value for interrupt in interrupts}
        pending = [{"id": self.key(interrupt), **interrupt.value} for interrupt in interrupts]
        return {"status": "paused" if paused else "done", "pending": pending, "replies": replies.texts}

    def key(self, interrupt: Any) -> str:
        """What a client tells asks apart by. Only the id is sent back with the answer."""
        return str(interrupt.id) if self.options["ask_key"] == "id" else f"{interrupt.id} {interrupt.value}"

    def finish_background_work(self, error: Exception) -> None:
        """A graph that rejects its input leaves its workers running, and collecting them later can deadlock."""
        if self.loop and (tasks := asyncio.all_tasks(self.loop)):
            self.loop.run_until_complete(asyncio.wait(tasks, timeout=1))
        for frame, _ in traceback.walk_tb(error.__traceback__):
            with contextlib.suppress(KeyError, AttributeError):
                frame.f_locals["self"].submit.__self__.executor.shutdown()

    def send_past_drains(self, run: str, message: Any, config: Data, replies: Replies) -> Sequence[Any]:
        while True:
            with contextlib.suppress(DRAINED):
                return self.send(run, message, config, replies)
            message, config = None, thread(run)

    def send(self, run: str, message: Any, config: Data, replies: Replies) -> Sequence[Any]:
        """Run the graph until it stops, and give the interrupts that the call itself reports."""
        # A task that waits for another holds a thread, so the default pool is too small for nested tasks.
        config = {**config, "recursion_limit": 1_000_000, "max_concurrency": None if self.loop else 1000}
        method, durability = self.options["method"], self.options["durability"]
        with langsmith.tracing_context(enabled=False):
            if method in ("stream-updates", "stream-values", "events"):
                return self.stream(run, message, config, replies)
            config["callbacks"] = [replies]
            if method == "invoke-v2" and HAS_VERSION_2:
                return list(
                    self.call(self.graph, "invoke", message, config, durability=durability, version="v2").interrupts
                )
            result = self.call(self.graph, "invoke", message, config, durability=durability)
            return list((result or {}).get("__interrupt__", ()))

    def stream(self, run: str, message: Any, config: Data, replies: Replies) -> Sequence[Any]:
        interrupts: list[Any] = []
        modes = ["values" if self.options["method"] == "stream-values" else "updates", "custom"]
        settings = {"stream_mode": modes, "subgraphs": True, "durability": self.options["durability"]}
        parts = self.each(self.graph, "stream", message, config, **settings)
        if self.loop and self.options["method"] == "events":
            parts = root_chunks(self.each(self.graph, "stream_events", message, config, version="v2", **settings))
        for namespace, mode, chunk in parts:
            if mode == "custom":
                replies.texts.append(chunk)
            elif "__interrupt__" in (chunk or {}):
                interrupts += () if namespace else chunk["__interrupt__"]
            elif mode == "updates" and self.has_ledger:
                self.streamed.setdefault(run, []).extend(own_entries(chunk))
        return interrupts

    def record(self, run: str) -> Data | None:
        if not self.has_ledger:
            return None
        ledger = list(self.state(run).values.get("ledger", ()))
        for checkpoint in self.failed_subgraphs(run):
            if self.options["durability"] == "exit" or self.options["extra"] == "delta-channels":
                return None  # The checkpoint may be an old one, or hold no whole ledger.
            ledger += checkpoint["channel_values"].get("ledger", ())
        entries = ledger if self.options["asking"] == "with-update" else self.streamed.get(run, ledger)
        points: dict[tuple[Any, ...], int] = {(): 0}
        for entry in ledger:
            path = tuple(map(tuple, entry["path"]))
            for depth in range(len(path) + 1):
                points[path[:depth]] = points.get(path[:depth], 0) + entry.get("points", 0)
        return {
            "entries": [{"step": entry["step"], "path": entry["path"]} for entry in entries],
            "totals": [{"path": path, "points": total} for path, total in points.items()],
        }

    def failed_subgraphs(self, run: str) -> list[Data]:
        """The last checkpoint of each. A subgraph that raises hands its parent nothing, not even its ledger."""
        last: Data = {}
        for row in self.each(self.saver, "list", thread(run)):
            last.setdefault(row.config["configurable"]["checkpoint_ns"], row)
        return [
            row.checkpoint
            for namespace, row in last.items()
            if namespace and any(name == "__error__" and "Failure" in str(it) for _, name, it in row.pending_writes)
        ]

    def state(self, run: str) -> Any:
        return self.call(self.graph, "get_state", thread(run))

    def call(self, target: Any, method: str, *arguments: Any, **settings: Any) -> Any:
        """Call `method`, or its async twin."""
        if self.loop:
            return self.loop.run_until_complete(getattr(target, f"a{method}")(*arguments, **settings))
        return getattr(target, method)(*arguments, **settings)

    def each(self, target: Any, method: str, *arguments: Any, **settings: Any) -> Iterator[Any]:
        """All that `method`, or its async twin, yields."""
        if not self.loop:
            yield from getattr(target, method)(*arguments, **settings)
            return
        items: list[Any] = []

        async def collect() -> None:
            async for item in getattr(target, f"a{method}")(*arguments, **settings):
                items.append(item)

        try:
            self.loop.run_until_complete(collect())
        finally:
            yield from items


def thread(run: str) -> Data:
    return {"configurable": {"thread_id": run}}


def root_chunks(events: Iterator[Data]) -> Iterator[Any]:
    """What `astream` would have yielded."""
    return (it["data"]["chunk"] for it in events if it["event"] == "on_chain_stream" and not it["parent_ids"])


def interrupts_of_tasks(state: StateSnapshot) -> Iterator[Any]:
    for task in state.tasks:
        if task.interrupts and isinstance(task.state, StateSnapshot):
            yield from interrupts_of_tasks(task.state)
        else:
            yield from task.interrupts


def own_entries(update: Data) -> list[Data]:
    """The ledger entries that a node made itself, without those that a subgraph's node passes on."""
    if update.get("__metadata__", {}).get("cached"):
        return []
    return [
        entry
        for node, writes in update.items()
        if isinstance(writes, dict)
        for entry in writes.get("ledger") or ()
        if entry.get("node", entry["step"]) == node
    ]
