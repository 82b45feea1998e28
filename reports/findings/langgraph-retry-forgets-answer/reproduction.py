"""LangGraph 1.2.19: The answer to ask1 should have been taken, but the same ask came back."""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy, interrupt

retry = RetryPolicy(initial_interval=0, jitter=False, retry_on=ConnectionError)


class State(TypedDict, total=False):
    ask1_output: Any


failed = set()


def flaky(result):
    # Fails once in each node or task.
    place = get_config()["configurable"]["checkpoint_ns"]
    if place not in failed:
        failed.add(place)
        raise ConnectionError("try again")
    return result


def ask1(state):
    return flaky({"ask1_output": interrupt("ask1")})


builder = StateGraph(State)
builder.add_node("ask1", ask1, retry_policy=retry)
builder.add_edge(START, "ask1")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
result = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config) or {}
asks = result.get("__interrupt__", [])
assert not asks, asks
