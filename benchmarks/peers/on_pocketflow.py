"""PocketFlow, with all of a step in `post` of a `BaseNode`, which has no retry loop. It has no pause of its own."""

from collections.abc import Callable
from typing import Any

from pocketflow import BaseNode, Flow  # type: ignore[import-untyped]
from pydantic_core import from_json, to_json

from benchmarks.shapes import END, SHAPES, State, Step
from benchmarks.work import STOP, Ended, Work, answer_until, bump, resuming


def _node(post: Callable[..., str | None]) -> Any:
    """A class for each node, since a flow copies a node's own attributes at every visit."""
    return type("Node", (BaseNode,), {"post": post})()


def _post(step: Step) -> Callable[..., str | None]:
    reads, writes, choose = step.reads, step.writes, step.choose

    def call(self: Any, shared: State, prepared: None, result: None) -> str | None:
        shared[writes] = n = bump(shared[reads])
        return choose(n) if choose else None

    def add(self: Any, shared: State, prepared: None, result: None) -> str | None:
        shared["n"] += 1
        return choose(shared["n"]) if choose else None

    def text(self: Any, shared: State, prepared: None, result: None) -> str | None:
        shared[writes] = f"Item {shared['n']} is for {shared['who']}."
        if choose is None:
            return None
        shared["n"] += 1
        return choose(shared["n"])

    return call if step.does == "bump" else add if step.does == "add" else text


def dispatch(name: str) -> Work:
    shape = SHAPES[name]
    nodes = {step.name: _node(_post(step)) for step in shape.steps} | {END: BaseNode()}
    for step in shape.steps:
        for target in step.then:
            nodes[step.name].next(nodes[target], target if step.choose else "default")
    flow = Flow(nodes[shape.steps[0].name])

    def run() -> State:
        shared = shape.first_state
        flow.run(shared)
        return shared

    return shape.checked(run)


def _take_answer(self: Any, shared: State, prepared: None, result: None) -> str:
    shared["iterations"] += 1
    return END if shared["answer"] == STOP else "pause"


class _Conversation:
    """The application does the pausing: the flow ends at each ask, and a new one starts at the node that takes the
    answer. Nothing saves a position, so this works for one ask only."""

    def __init__(self) -> None:
        self._flow = Flow(_node(_take_answer))

    def paused_at(self, iteration: int) -> str:
        return answer_until(self, '{"iterations":0,"answer":""}', iteration)

    def cycle(self, saved: str, answer: str) -> str | Ended:
        shared = from_json(saved)
        shared["answer"] = answer
        return Ended(**shared) if self._flow.run(shared) == END else to_json(shared).decode()


def resume(iteration: int) -> Work:
    return resuming(_Conversation(), iteration)
