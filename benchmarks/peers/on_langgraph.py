"""LangGraph, with tracing off: no checkpointer for dispatch, and the least possible one for pausing."""

import base64
from collections.abc import Callable, Sequence
from operator import or_
from typing import Annotated, Any, TypedDict

import langsmith
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from benchmarks import shapes
from benchmarks.work import NODES, STOP, Ended, Work, answer_until, resuming

langsmith.configure(enabled=False)


def _router(choose: Callable[[int], str]) -> Callable[[Any], str]:
    return lambda state: END if (target := choose(state["n"])) == shapes.END else target


def dispatch(name: str) -> Work:
    shape = shapes.SHAPES[name]
    builder: Any = StateGraph(Annotated[dict[str, Any], or_])  # type: ignore[arg-type]
    for step in shape.steps:
        builder.add_node(step.name, shapes.updates_of(step))
        if step.choose:
            builder.add_conditional_edges(step.name, _router(step.choose))
        else:
            builder.add_edge(step.name, step.then[0])
    graph = builder.add_edge(START, shape.steps[0].name).compile()
    return shape.checked(lambda: graph.invoke(shape.first_state, {"recursion_limit": 2 * NODES}))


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
