"""Sends one message to a graph in the way that the options name, and reads what the run then waits for."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Final

import langsmith
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.types import Interrupt, StateSnapshot

from loopcheck.adapters.langgraph.caller import Caller
from loopcheck.adapters.langgraph.compiler.source import GraphSource
from loopcheck.adapters.langgraph.release import DRAINED, STRICT_RESUME

STREAM_MODES: Final = {"stream-updates": "updates", "stream-values": "values", "events": "updates"}

Config = dict[str, Any]


def thread(run: str) -> Config:
    return {"configurable": {"thread_id": run}}


@dataclass(eq=False)
class Overheard(BaseCallbackHandler):
    """What one request sent out on the way, by callback or in its stream."""

    replies: list[str] = field(default_factory=list)
    updates: list[dict[str, Any]] = field(default_factory=list)
    run_inline: bool = True

    def on_custom_event(self, name: str, data: Any, **_: Any) -> None:
        self.replies.append(data)


class GraphClient:
    def __init__(self, graph: Any, source: GraphSource, caller: Caller) -> None:
        self._graph = graph
        self._options = source.options
        self._is_pure_graph = source.keeps_record
        self._caller = caller

    def state(self, run: str, *, subgraphs: bool = False) -> Any:
        return self._caller.call(self._graph, "get_state", thread(run), subgraphs=subgraphs)

    def update(self, run: str, values: dict[str, Any], as_node: str) -> None:
        with langsmith.tracing_context(enabled=False):
            self._caller.call(self._graph, "update_state", thread(run), values, as_node=as_node)

    def request(self, run: str, message: Any, config: Config, heard: Overheard) -> Sequence[Interrupt] | None:
        """Run past every drain and breakpoint. Gives the open asks, or None if the run is over."""
        while True:
            with contextlib.suppress(DRAINED):
                interrupts = self.send(message, config, heard)
                if interrupts or self._options["extra"] != "breakpoints" or not self.state(run).next:
                    return self._open_asks(run, interrupts)
            message, config = None, thread(run)

    def _open_asks(self, run: str, reported: Sequence[Interrupt]) -> Sequence[Interrupt] | None:
        if self._options["pending"] == "tasks":
            # A node that calls several subgraphs shows only one, so only a pure graph is read to the bottom.
            state = self.state(run, subgraphs=self._is_pure_graph)
            return list(interrupts_of_tasks(state)) if state.next else None
        return (self.state(run).interrupts if self._options["pending"] == "state" else reported) or None

    def send(self, message: Any, config: Config, heard: Overheard) -> Sequence[Interrupt]:
        """Run the graph until it stops, and give the interrupts that the call itself reports."""
        # A task that waits for another holds a thread, so the default pool is too small for nested tasks.
        config = {**config, "recursion_limit": 1_000_000, "max_concurrency": None if self._caller.loop else 1000}
        if self._options["resuming"] == "strict":
            config[STRICT_RESUME] = True
        method, settings = self._options["method"], {"durability": self._options["durability"]}
        with langsmith.tracing_context(enabled=False):
            if method in STREAM_MODES:
                return self._stream(message, config, settings, heard)
            config["callbacks"] = [heard]
            if method == "invoke-v2":
                settings["version"] = "v2"
            result = self._caller.call(self._graph, "invoke", message, config, **settings)
            return list(result.interrupts if method == "invoke-v2" else (result or {}).get("__interrupt__", ()))

    def _stream(self, message: Any, config: Config, settings: Config, heard: Overheard) -> Sequence[Interrupt]:
        method = self._options["method"]
        settings = {**settings, "stream_mode": [STREAM_MODES[method], "custom"], "subgraphs": True}
        if self._caller.loop and method == "events":
            events = self._caller.each(self._graph, "stream_events", message, config, version="v2", **settings)
            parts = _root_chunks(events)
        else:
            parts = self._caller.each(self._graph, "stream", message, config, **settings)
        interrupts: list[Interrupt] = []
        for namespace, mode, chunk in parts:
            if mode == "custom":
                heard.replies.append(chunk)
            elif "__interrupt__" in (chunk or {}):
                interrupts += () if namespace else chunk["__interrupt__"]
            elif mode == "updates":
                heard.updates.append(chunk)
        return interrupts


def _root_chunks(events: Iterator[dict[str, Any]]) -> Iterator[Any]:
    """What `astream` would have yielded."""
    return (it["data"]["chunk"] for it in events if it["event"] == "on_chain_stream" and not it["parent_ids"])


def interrupts_of_tasks(state: StateSnapshot) -> Iterator[Interrupt]:
    for task in state.tasks:
        if task.interrupts and isinstance(task.state, StateSnapshot):
            yield from interrupts_of_tasks(task.state)
        else:
            yield from task.interrupts
