"""LangGraph, with tracing off: no checkpointer for dispatch, and the least possible one for pausing."""

import base64
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypedDict

import langsmith
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from benchmarks.work import BODY_NODES, NODES, STOP, Ended, Work, answer_until, bump, dispatching, resuming

langsmith.configure(enabled=False)


class _Counter(TypedDict):
    n: int


def _node(state: _Counter) -> _Counter:
    return {"n": bump(state["n"])}


def dispatch() -> Work:
    names = [f"node{number}" for number in range(BODY_NODES)]
    builder = StateGraph(_Counter)
    for name in names:
        builder.add_node(name, _node)
    for source, target in pairwise([START, *names]):
        builder.add_edge(source, target)
    builder.add_conditional_edges(names[-1], lambda state: names[0] if state["n"] < NODES else END)
    graph = builder.compile()
    return dispatching(lambda: graph.invoke({"n": 0}, {"recursion_limit": 2 * NODES}))


class _LatestOnly(BaseCheckpointSaver[int]):
    """Holds one checkpoint and serialises it once, where the bundled savers keep a history."""

    def __init__(self) -> None:
        super().__init__()
        self._latest: list[Any] = []

    def load(self, text: str) -> None:
        self._latest = self.serde.loads_typed(("msgpack", base64.b64decode(text)))

    def take(self) -> str:
        latest, self._latest = self._latest, []
        return base64.b64encode(self.serde.dumps_typed(latest)[1]).decode()

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if not self._latest:
            return None
        checkpoint, metadata, writes = self._latest
        return CheckpointTuple(_config_of(checkpoint), checkpoint, metadata, None, list(map(tuple, writes)))

    def put(self, config: Any, checkpoint: Checkpoint, metadata: CheckpointMetadata, new_versions: Any) -> Any:
        self._latest = [checkpoint, metadata, []]
        return _config_of(checkpoint)

    def put_writes(self, config: Any, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = "") -> None:
        self._latest[2] += [(task_id, *write) for write in writes]


def _config_of(checkpoint: Checkpoint) -> RunnableConfig:
    return {"configurable": {"thread_id": "run", "checkpoint_ns": "", "checkpoint_id": checkpoint["id"]}}


class _Asked(TypedDict):
    iterations: int
    answer: str


def _ask(state: _Asked) -> _Asked:
    return {"iterations": state["iterations"] + 1, "answer": interrupt("")}


class _Conversation:
    def __init__(self) -> None:
        builder = StateGraph(_Asked).add_node("ask", _ask).add_edge(START, "ask")
        builder.add_conditional_edges("ask", lambda state: END if state["answer"] == STOP else "ask")
        self._saver = _LatestOnly()
        self._graph = builder.compile(self._saver)

    def paused_at(self, iteration: int) -> str:
        return answer_until(self, str(self._request({"iterations": 0, "answer": ""})), iteration)

    def cycle(self, saved: str, answer: str) -> str | Ended:
        self._saver.load(saved)
        return self._request(Command(resume=answer))

    def _request(self, message: Any) -> str | Ended:
        result = self._graph.invoke(message, {"configurable": {"thread_id": "run"}}, durability="exit")
        return self._saver.take() if "__interrupt__" in result else Ended(**result)


def resume(iteration: int) -> Work:
    return resuming(_Conversation(), iteration)
