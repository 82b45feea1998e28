"""LangGraph 1.3.6: task1 should have run, but the run went on to task2 without it."""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt


class State(TypedDict, total=False):
    shared: str
    ask1_output: Any
    each1_item: Any
    ask2_output: Any
    task1_output: Any
    task2_output: Any


class Output(TypedDict):
    pass


ran = []


def work(step):
    ran.append(step)
    return "done"


def ask2(state):
    return {"ask2_output": interrupt(["ask2", state["each1_item"]])}


builder = StateGraph(State, output_schema=Output)
builder.add_node("ask2", ask2)
builder.add_edge(START, "ask2")
each1_body_graph = builder.compile()


def do_nothing(state):
    return {}


def task1(state):
    return {"task1_output": work("task1")}


def ask1(state):
    return {"ask1_output": interrupt("ask1")}


def task2(state):
    return {"task2_output": work("task2")}


builder = StateGraph(State)
builder.add_node("parallel1", do_nothing)
builder.add_node("each1", do_nothing)
builder.add_sequence([("each1_body", each1_body_graph), ("each1_join", do_nothing), task1])
builder.add_node("ask1", ask1)
builder.add_node("parallel1_join", do_nothing, defer=True)
builder.add_node("task2", task2)
builder.add_edge(START, "parallel1")
builder.add_edge("task1", "parallel1_join")
builder.add_edge("ask1", "parallel1_join")
builder.add_edge("parallel1_join", "task2")
builder.add_conditional_edges("parallel1", lambda state: ["ask1", "each1"])
builder.add_conditional_edges(
    "each1", lambda state: [Send("each1_body", {**state, "each1_item": item}) for item in ["a"]]
)
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({"shared": "input"}, config)["__interrupt__"]
asks = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config)["__interrupt__"]
graph.invoke(Command(resume={asks[0].id: "ask2#1"}), config)
assert ran == ["task1", "task2"], ran
