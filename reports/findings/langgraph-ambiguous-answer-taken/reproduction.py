"""LangGraph 1.2.12: A bare answer to several open asks should have changed nothing, but the run is now paused at
ask1.
"""

from contextlib import suppress
from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt


class State(TypedDict, total=False):
    each1_item: Any
    ask1_output: Any


class Output(TypedDict):
    pass


def ask1(state):
    return {"ask1_output": interrupt(["ask1", state["each1_item"]])}


builder = StateGraph(State, output_schema=Output)
builder.add_node("ask1", ask1)
builder.add_edge(START, "ask1")
each1_body_graph = builder.compile()


def do_nothing(state):
    return {}


builder = StateGraph(State)
builder.add_node("each1", do_nothing)
builder.add_sequence([("each1_body", each1_body_graph), ("each1_join", do_nothing)])
builder.add_edge(START, "each1")
builder.add_conditional_edges(
    "each1", lambda state: [Send("each1_body", {**state, "each1_item": item}) for item in ["a", "b"]]
)
each1_whole_inner = builder.compile()


@task
def each1_whole(state):
    return each1_whole_inner.invoke(state) or {}


@entrypoint(checkpointer=InMemorySaver())
def graph(state):
    each1_whole(state).result()
    return {}


config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
before = set(map(str, asks))
with suppress(RuntimeError):
    asks = graph.invoke(Command(resume="stray answer"), config).get("__interrupt__", [])
after = set(map(str, asks))
assert after == before, after
