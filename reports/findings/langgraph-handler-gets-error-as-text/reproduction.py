"""LangGraph 1.3.6: The run should have gone on, but the engine crashed: TypeError: exceptions must derive from
BaseException
"""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import NodeError
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class Failure(Exception):
    pass


class State(TypedDict, total=False):
    ask1_output: Any


def do_nothing(state):
    return {}


def fail1_handler(state, error: NodeError):
    if not isinstance(error.error, Failure):
        raise error.error
    return Command(goto="parallel1_branch1_end")


def fail1(state):
    raise Failure("fail1")


def ask1(state):
    return {"ask1_output": interrupt("ask1")}


builder = StateGraph(State)
builder.add_node("parallel1", do_nothing)
builder.add_node("fail1", fail1, error_handler=fail1_handler)
builder.add_node("parallel1_branch1_end", do_nothing)
builder.add_node("ask1", ask1)
builder.add_node("parallel1_join", do_nothing)
builder.add_edge(START, "parallel1")
builder.add_conditional_edges("parallel1", lambda state: ["ask1", "fail1"])
builder.add_edge(["ask1", "parallel1_branch1_end"], "parallel1_join")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
result = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config) or {}
asks = result.get("__interrupt__", [])
assert not asks, asks
