"""LangGraph 1.2.14: The record should have task1 once, but has it twice."""

from functools import reduce
from typing import Annotated, Any, TypedDict

from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


def extend(old, new):
    return [] if new is None else old + new


class State(TypedDict, total=False):
    task1_output: Any
    ask1_output: Any
    ledger: Annotated[list, DeltaChannel(lambda old, batch: reduce(extend, batch, old))]


def work(step):
    return "done"


def do_nothing(state):
    return {}


def ask1(state):
    return {"ask1_output": interrupt("ask1"), "ledger": ["ask1"]}


def task1(state):
    return {"task1_output": work("task1"), "ledger": ["task1"]}


builder = StateGraph(State)
builder.add_node("parallel1", do_nothing)
builder.add_node("ask1", ask1)
builder.add_node("task1", task1)
builder.add_node("parallel1_join", do_nothing)
builder.add_edge(START, "parallel1")
builder.add_conditional_edges("parallel1", lambda state: ["task1", "ask1"])
builder.add_edge(["task1", "ask1"], "parallel1_join")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config, durability="exit")["__interrupt__"]
graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config, durability="exit")
ledger = graph.get_state(config).values.get("ledger", [])
assert ledger.count("task1") == 1, ledger
