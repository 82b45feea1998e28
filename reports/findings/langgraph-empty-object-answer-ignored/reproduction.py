"""LangGraph 1.3.6: The answer to ask1 should have been taken, but the same ask came back."""

from contextlib import suppress
from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import EmptyInputError
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    ask1_output: Any


def ask1(state):
    return {"ask1_output": interrupt("ask1")}


builder = StateGraph(State)
builder.add_node("ask1", ask1)
builder.add_edge(START, "ask1")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
graph.invoke({}, config)
with suppress(EmptyInputError):
    result = graph.invoke(Command(resume={}), config) or {}
    asks = result.get("__interrupt__", [])
    assert not asks, asks
