"""LangGraph 1.3.6: ask1 in each1[2] should have been asked, but the run ended without asking."""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    each1_index: int
    ask1_output: Any


def each1(state):
    return {"each1_index": state.get("each1_index", -1) + 1}


def ask1(state):
    return {"ask1_output": interrupt(["ask1", state["each1_index"]])}


builder = StateGraph(State)
builder.add_node("each1", each1)
builder.add_node("ask1", ask1)
builder.add_edge(START, "each1")
builder.add_edge("ask1", "each1")
builder.add_conditional_edges("each1", lambda state: "ask1" if state["each1_index"] < 3 else END)
each1_whole_graph = builder.compile()

builder = StateGraph(State)
builder.add_node("each1_whole", each1_whole_graph)
builder.add_edge(START, "each1_whole")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
graph.invoke({}, config)
asks = graph.invoke(Command(resume="ask1#1"), config)["__interrupt__"]
result = graph.invoke(Command(resume={asks[0].id: "ask1#2"}), config) or {}
asks = result.get("__interrupt__", [])
assert [it.value for it in asks] == [["ask1", 2]], asks
