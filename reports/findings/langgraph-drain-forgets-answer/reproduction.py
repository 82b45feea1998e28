# -*- coding: utf-8 -*-
# Exits with 1 while the bug is there, and with 0 once it is fixed.
#
# langgraph 1.3.6
# asked-once: The answer to ask1 should have been taken, but the same ask came back.
#
# Workflow
#     workflow sub1:
#         ask2: ask
#     ask1: ask
#     task1()
#     call1: call sub1("x")
#
# Options
#     mix="both-apis", extra="drains"
#
# Conversation
#     1. start
#        -> paused at ask1
#     2. answer ask1 = "ask1#1" (by id)
#        !! task1(); paused at ask1
#     3. answer ask1 = "ask1#extra" (by id)
#        -> paused at ask2@call1

# ---- How the engine is driven ----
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


# ---- The workflow ----
from langgraph.func import task
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

VALUES = ['lane', 'path', 'sub1_input', 'ask1_output', 'task1_output', 'call1_output', 'ask2_output']
Input, State = schema(*VALUES), schema(*VALUES, lists=('ledger',))


def build(work, saver, cache):
    work = draining(work)

    def ask2_onwards(state):
        state = dict(state)
        state['ask2_output'] = interrupt({'step': 'ask2', 'lane': [*state['lane']], 'path': [*state['path']]})
        return pick(state, 'ask2_output')

    builder = StateGraph(State, input_schema=Input, output_schema=outputs())
    builder.add_edge(START, 'ask2_onwards')
    builder.add_node('ask2_onwards', ask2_onwards)
    builder.add_edge('ask2_onwards', END)
    sub1 = builder.compile()

    @task
    def task1(saw, lane):
        return work('task1', saw, lane)

    @task
    def call1(state):
        return sub1.invoke(state)

    def ask1_onwards(state):
        state = dict(state)
        state['ask1_output'] = interrupt({'step': 'ask1', 'lane': [], 'path': []})
        state['task1_output'] = task1([], []).result()
        call1({'lane': ['call1'], 'path': [['call1', 0]], 'sub1_input': 'x'}).result()
        return pick(state, 'ask1_output', 'task1_output', 'call1_output')

    builder = StateGraph(State, input_schema=Input, output_schema=outputs())
    builder.add_edge(START, 'ask1_onwards')
    builder.add_node('ask1_onwards', ask1_onwards)
    builder.add_edge('ask1_onwards', END)
    main = builder.compile(checkpointer=saver)

    return main


# ---- The checker ----
"""Plays a conversation against an `Engine`, prints what happens, and compares it with what should.

This file is copied into exported scripts, so it imports nothing of loopcheck.
"""

import json
from collections import Counter
from typing import Any


def spell(value: Any) -> str:
    return "<missing>" if value is ... else json.dumps(value, sort_keys=True, default=repr)


def spell_task(step: str, lane: Any, saw: Any, one_number_type: bool) -> str:
    if one_number_type:
        saw = [int(value) if isinstance(value, float) and value.is_integer() else value for value in saw]
    return f"{'@'.join([step, *map(str, lane)])}({', '.join(map(spell, saw))})"


def as_path(path: Any) -> tuple[Any, ...]:
    return tuple(map(tuple, path))


class Conversation:
    def __init__(
        self, make_engine: Any, outputs: dict[Any, list[Any]], *, one_number_type: bool, unique_ids: bool
    ) -> None:
        self.make_engine = make_engine
        self.outputs = outputs
        self.one_number_type = one_number_type
        self.unique_ids = unique_ids
        self.engine = make_engine(self.task, None)
        self.run = ""
        self.events: dict[str, list[str]] = {}
        self.outcomes: dict[str, dict[str, Any]] = {}
        self.ids: dict[tuple[str, ...], list[Any]] = {}
        self.counts: Counter[tuple[str, ...]] = Counter()
        self.problems: list[str] = []

    def task(self, step: str, saw: Any = (), lane: Any = ()) -> Any:
        self.note(spell_task(step, lane, saw, self.one_number_type))
        key = (self.run, step, *lane)
        outputs = self.outputs.get(key, ["unexpected"])
        self.counts[key] += 1
        return json.loads(json.dumps(outputs[(self.counts[key] - 1) % len(outputs)]))

    def note(self, event: str) -> None:
        print("   ", event)
        self.events.setdefault(self.run, []).append(event)

    def start(self, run: str) -> None:
        self.run = run
        print(f"{run}: start")
        self.outcomes[run] = self.observe(self.engine.start(run))

    def restore(self) -> None:
        print("save, and restore into a new engine object")
        saved = self.engine.save()
        self.engine.close()
        self.engine = self.make_engine(self.task, saved)

    def answer(self, run: str, answers: dict[str, Any], *, bare: bool = False) -> None:
        """`answers` maps an ask, written step@lane, to its value. An ask that is not open gets none."""
        self.run = run
        before = self.listed(self.outcomes[run])
        sent = {ask: value for ask, value in answers.items() if ask in before}
        if not sent:
            return
        bare = bare and (len(before) == 1 or None in before.values())
        print(f"{run}: answer {spell(sent)} {'bare' if bare else 'by id'}")
        for ask in sent:
            self.note(f"answered {ask}")
            self.ids.setdefault((run, ask), []).append(before[ask])
        self.outcomes[run] = self.send(sent, {ask: None if bare else before[ask] for ask in sent})
        after = self.listed(self.outcomes[run])
        for ask, ask_id in before.items():
            if ask not in sent and after.get(ask, ...) != ask_id:
                self.problems.append(f"{ask} has no answer, but is no longer listed under its id")
        spent = [ask_id for key, ids in self.ids.items() if key[0] == run for ask_id in ids]
        for ask, ask_id in after.items():
            if self.unique_ids and ask_id in spent:
                self.problems.append(f"{ask} is listed under an id that has had its answer")

    def stray(self, run: str, kind: str, ask: str, value: Any) -> None:
        """A repeated, late or ambiguous answer, which must be refused or change nothing."""
        self.run = run
        ids = self.ids.get((run, ask))
        if kind != "ambiguous" and not ids:
            return
        print(f"{run}: {kind} answer {spell({ask: value})}")
        before, events = self.outcomes[run], len(self.events.get(run, ()))
        ask_id = ids[0 if kind == "late" else -1] if ids and kind != "ambiguous" else None
        after = self.send({ask: value}, {ask: ask_id})
        same = after["status"] == before["status"] and self.listed(after) == self.listed(before)
        if len(self.events.get(run, ())) > events or not (same or after["status"] == "refused"):
            self.problems.append(f"the {kind} answer to {ask} had an effect")

    def send(self, values: dict[str, Any], ids: dict[str, Any]) -> dict[str, Any]:
        answers = [{"step": ask.partition("@")[0], "value": value, "id": ids[ask]} for ask, value in values.items()]
        return self.observe(self.engine.resume(self.run, answers))

    def observe(self, outcome: dict[str, Any]) -> dict[str, Any]:
        for reply in outcome.get("replies", ()):
            self.note(f"replied {reply}")
        print("   ", outcome["status"], *self.listed(outcome), outcome.get("error") or "")
        ids = [ask.get("id") for ask in outcome.get("pending", ())]
        if len(self.listed(outcome)) < len(ids) or (None not in ids and len(set(ids)) < len(ids)):
            self.problems.append("the open asks are not distinct")
        return outcome

    @staticmethod
    def listed(outcome: dict[str, Any]) -> dict[str, Any]:
        return {
            "@".join([ask["step"], *map(str, ask.get("lane", ()))]): ask.get("id") for ask in outcome.get("pending", ())
        }

    def finish(self, run: str, *, bare: bool) -> None:
        """Answer whatever is still asked."""
        for _ in range(sum(map(len, self.outputs.values())) + 1):
            ask = next(iter(self.listed(self.outcomes[run])), None)
            answers = self.outputs.get((run, *ask.split("@")), []) if ask else []
            count = self.events.get(run, []).count(f"answered {ask}")
            if ask is None or count >= len(answers):
                return
            self.answer(run, {ask: answers[count]}, bare=bare)

    def expect(self, run: str, status: str, events: list[str]) -> None:
        self.compare(f"{run}: what happened", self.events.get(run, []), events)
        if self.outcomes[run]["status"] != status:
            self.problems.append(f"{run} should be {status}, but is {self.outcomes[run]['status']}")

    def expect_record(self, run: str, entries: Any, points: dict[Any, int], counters: dict[str, float]) -> None:
        record = None if self.problems else self.engine.record(run)
        if record is None:
            return
        if entries is not None:
            steps = {step for step, _ in entries}
            held = [(entry["step"], as_path(entry.get("path", ()))) for entry in record.get("entries", ())]
            self.compare("the record", [entry for entry in held if entry[0] in steps], entries)
        for total in record.get("totals", ()):
            wanted = points.get(as_path(total.get("path", ())))
            if wanted is not None and total.get("points") not in (None, wanted):
                self.problems.append(f"the points should be {wanted}, but are {total}")
        for name, count in counters.items():
            if record["counters"].get(name) != count:
                self.problems.append(
                    f"{name} should be {count}, as without pauses, but is {record['counters'].get(name)}"
                )

    def compare(self, what: str, got: list[Any], wanted: list[Any]) -> None:
        if lacking := Counter(wanted) - Counter(got):
            self.problems.append(f"{what} lacks {list(lacking.elements())}")
        if surplus := Counter(got) - Counter(wanted):
            self.problems.append(f"{what} should not have {list(surplus.elements())}")

    def conclude(self) -> None:
        self.engine.close()
        print("\n".join(f"WRONG: {problem}" for problem in self.problems) or "All as expected.")
        raise SystemExit(1 if self.problems else 0)


# ---- The conversation ----
OPTIONS = {'api': 'graph', 'mix': 'both-apis', 'nesting': 'inline', 'subgraphs': 'added', 'routing': 'edges', 'errors': 'try', 'joins': 'waiting', 'extra': 'drains', 'asking': 'plain', 'saver': 'memory', 'durability': 'async', 'async': False, 'method': 'invoke', 'checkpoint_id': False, 'ask_key': 'id-and-value', 'pending': 'result'}
OUTPUTS = {  # what each task returns and each ask is answered, in turn
    ('run-a', 'ask1'): ['ask1#1'],
    ('run-a', 'task1'): ['done'],
    ('run-a', 'ask2', 'call1'): ['ask2#1'],
}
chat = Conversation(
    lambda task, saved: Engine(build, task, OPTIONS, saved),
    OUTPUTS, one_number_type=False, unique_ids=True,
)
chat.start('run-a')
chat.answer('run-a', {'ask1': 'ask1#1'})
chat.finish('run-a', bare=False)
chat.expect('run-a', 'done', ['answered ask1', 'task1()', 'answered ask2@call1'])
chat.expect_record('run-a', [('ask1', ()), ('task1', ()), ('ask2', (('call1', 0),))], {(): 1, (('call1', 0),): 0}, {})
chat.conclude()
