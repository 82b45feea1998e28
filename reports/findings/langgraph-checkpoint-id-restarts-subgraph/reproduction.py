"""LangGraph 1.1.8: The run should have gone on, but ask1, which had finished, was raised again (it should run once
in all).
"""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    lane: list
    ask1_output: Any


def ask1(state):
    return {"ask1_output": interrupt(["ask1", *state["lane"]])}


builder = StateGraph(State)
builder.add_node("ask1", ask1)
builder.add_edge(START, "ask1")
sub1 = builder.compile()


def call1(state):
    sub1.invoke({"lane": ["call1"]})
    return {}


builder = StateGraph(State)
builder.add_node("call1", call1)
builder.add_edge(START, "call1")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
result = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config | graph.get_state(config).config) or {}
asks = result.get("__interrupt__", [])
assert not asks, asks
