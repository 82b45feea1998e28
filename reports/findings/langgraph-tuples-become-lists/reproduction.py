"""LangGraph 1.3.6: task2 should have seen task1 = "done", but saw {"value": "done", "stamp": [[1, 2], [[3, 4]]]}."""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

STAMP = [(1, 2), {(3, 4)}]


def wrap(value):
    return {"value": value, "stamp": STAMP}


def unwrap(held):
    intact = isinstance(held, dict) and repr(held.get("stamp")) == repr(STAMP)
    return held["value"] if intact else held


class State(TypedDict, total=False):
    task1_output: Any
    ask1_output: Any
    task2_output: Any


seen = []


def work(step, saw=()):
    if step == "task2":
        seen.append(saw[0])
    return "done"


def task1(state):
    return {"task1_output": wrap(work("task1"))}


def ask1(state):
    return {"ask1_output": interrupt("ask1")}


def task2(state):
    return {"task2_output": wrap(work("task2", [unwrap(state.get("task1_output", ...))]))}


builder = StateGraph(State)
builder.add_sequence([task1, ask1, task2])
builder.add_edge(START, "task1")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config)
assert seen[0] == "done", seen
