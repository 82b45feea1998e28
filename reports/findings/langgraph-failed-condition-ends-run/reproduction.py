"""LangGraph 1.3.6: ask1 in repeat1[1] should have been asked, but the run ended without asking."""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    repeat1_index: int
    ask1_output: Any


class Struck(Exception):
    pass


countdown = {}


def reach(point):
    # Once one count has run out, every point that is counted raises.
    if point in countdown:
        countdown[point] -= 1
        if min(countdown.values()) <= 0:
            raise Struck(point)


def tested(step, holds):
    reach("condition")
    return holds


def repeat1(state):
    return {"repeat1_index": state.get("repeat1_index", -1) + 1}


def ask1(state):
    return {"ask1_output": interrupt(["ask1", state["repeat1_index"]])}


builder = StateGraph(State)
builder.add_node("repeat1", repeat1)
builder.add_node("ask1", ask1)
builder.add_edge(START, "repeat1")
builder.add_edge("ask1", "repeat1")
builder.add_conditional_edges("repeat1", lambda state: "ask1" if tested("repeat1", state["repeat1_index"] < 2) else END)
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
countdown.update(condition=1)
try:
    result = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config) or {}
    asks = result.get("__interrupt__", [])
except Struck:
    countdown.clear()
    result = graph.invoke(None, config) or {}
    asks = result.get("__interrupt__", [])
countdown.clear()
assert [it.value for it in asks] == [["ask1", 1]], asks
