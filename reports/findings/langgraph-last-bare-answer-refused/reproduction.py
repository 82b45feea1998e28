"""LangGraph 1.2.12: The answer to ask1 should have been accepted, but was refused: When there are multiple pending
interrupts, you must specify the interrupt id when resuming. Docs:
https://docs.langchain.com/oss/python/langgraph/add-human-in-the-loop#resume-multiple-interrupts-with-one-invocation.
"""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt


class State(TypedDict, total=False):
    each1_item: Any
    ask1_output: Any


class Output(TypedDict):
    pass


def ask1(state):
    return {"ask1_output": interrupt(["ask1", state["each1_item"]])}


builder = StateGraph(State, output_schema=Output)
builder.add_node("ask1", ask1)
builder.add_edge(START, "ask1")
each1_body_graph = builder.compile()


def do_nothing(state):
    return {}


builder = StateGraph(State)
builder.add_node("each1", do_nothing)
builder.add_sequence([("each1_body", each1_body_graph), ("each1_join", do_nothing)])
builder.add_edge(START, "each1")
builder.add_conditional_edges(
    "each1", lambda state: [Send("each1_body", {**state, "each1_item": item}) for item in ["a", "b"]]
)
graph = builder.compile(checkpointer=InMemorySaver())


def find(question, asks):
    return next(it for it in asks if it.value == question)


config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
graph.invoke(Command(resume={find(["ask1", "a"], asks).id: "ask1#1"}), config)
result = graph.invoke(Command(resume="ask1#2"), config) or {}
asks = result.get("__interrupt__", [])
assert not asks, asks
