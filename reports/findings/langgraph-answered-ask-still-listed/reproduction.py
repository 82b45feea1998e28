"""LangGraph 1.2.12: ask1 has its answer and should not be listed, but still is."""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    ask1_output: Any
    ask2_output: Any


def do_nothing(state):
    return {}


def ask2(state):
    return {"ask2_output": interrupt("ask2")}


def ask1(state):
    return {"ask1_output": interrupt("ask1")}


builder = StateGraph(State)
builder.add_node("parallel1", do_nothing)
builder.add_node("ask2", ask2)
builder.add_node("ask1", ask1)
builder.add_node("parallel1_join", do_nothing)
builder.add_edge(START, "parallel1")
builder.add_conditional_edges("parallel1", lambda state: ["ask1", "ask2"])
builder.add_edge(["ask1", "ask2"], "parallel1_join")
graph = builder.compile(checkpointer=InMemorySaver())


def find(question, asks):
    return next(it for it in asks if it.value == question)


config = {"configurable": {"thread_id": "1"}}
graph.invoke({}, config)
state = graph.get_state(config)
asks = [it for node in state.tasks for it in node.interrupts] if state.next else []
graph.invoke(Command(resume={find("ask1", asks).id: "ask1#1"}), config)
state = graph.get_state(config)
asks = [it for node in state.tasks for it in node.interrupts] if state.next else []
assert [it.value for it in asks] == ["ask2"], asks
