"""LangGraph 1.2.14: The record should have ask1 in each1[0] once, but has it twice."""

from functools import reduce
from typing import Annotated, Any, TypedDict

from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt


def extend(old, new):
    return [] if new is None else old + new


class Input(TypedDict, total=False):
    each1_index: int
    ask1_output: Any


class State(Input, total=False):
    ledger: Annotated[list, DeltaChannel(lambda old, batch: reduce(extend, batch, old))]


def each1(state):
    return {"each1_index": state.get("each1_index", -1) + 1}


def ask1(state):
    return {"ask1_output": interrupt(["ask1", state["each1_index"]])}


builder = StateGraph(State, input_schema=Input)
builder.add_node("each1", each1)
builder.add_node("ask1", ask1)
builder.add_edge(START, "each1")
builder.add_edge("ask1", "each1")
builder.add_conditional_edges("each1", lambda state: "ask1" if state["each1_index"] < 2 else END)
each1_whole_graph = builder.compile()

builder = StateGraph(State)
builder.add_node("each1_whole", each1_whole_graph)
builder.add_edge(START, "each1_whole")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config, durability="exit")["__interrupt__"]
asks = graph.invoke(
    Command(resume={asks[0].id: "ask1#1"}, update={"ledger": [["ask1", 0]]}), config, durability="exit"
)["__interrupt__"]
graph.invoke(Command(resume={asks[0].id: "ask1#2"}, update={"ledger": [["ask1", 1]]}), config, durability="exit")
ledger = graph.get_state(config).values.get("ledger", [])
assert ledger.count(["ask1", 0]) == 1, ledger
