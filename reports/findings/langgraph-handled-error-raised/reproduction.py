"""LangGraph 1.2.17: The run should have gone on, but failed: Failure('fail1')"""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import NodeError
from langgraph.graph import START, StateGraph
from langgraph.types import Command


class Failure(Exception):
    pass


class State(TypedDict, total=False):
    task1_output: Any


def work(step):
    return "done"


def do_nothing(state):
    return {}


def task1(state):
    return {"task1_output": work("task1")}


def fail1_handler(state, error: NodeError):
    if not isinstance(error.error, Failure):
        raise error.error
    return Command(goto="parallel1_branch0_end")


def fail1(state):
    raise Failure("fail1")


builder = StateGraph(State)
builder.add_node("parallel1", do_nothing)
builder.add_node("task1", task1)
builder.add_node("fail1", fail1, error_handler=fail1_handler)
builder.add_node("parallel1_branch0_end", do_nothing)
builder.add_node("parallel1_join", do_nothing)
builder.add_edge(START, "parallel1")
builder.add_conditional_edges("parallel1", lambda state: ["fail1", "task1"])
builder.add_edge(["parallel1_branch0_end", "task1"], "parallel1_join")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
result = graph.invoke({}, config) or {}
asks = result.get("__interrupt__", [])
assert not asks, asks
