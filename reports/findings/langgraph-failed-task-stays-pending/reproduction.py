"""LangGraph 1.3.6: The answer to ask2 should have been accepted, but was refused: When there are multiple pending
interrupts, you must specify the interrupt id when resuming. Docs:
https://docs.langchain.com/oss/python/langgraph/interrupts#handling-multiple-interrupts.
"""

from contextlib import suppress
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt


class Failure(Exception):
    pass


class State(TypedDict, total=False):
    each1_index: int


@task
def fail1():
    raise Failure("fail1")


@task
def attempt1_body(state):
    interrupt(["ask1", state["each1_index"]])
    fail1().result()
    return {}


def each1_body(state):
    with suppress(Failure):
        attempt1_body(state).result()
    interrupt(["ask2", state["each1_index"]])
    return {}


def each1(state):
    return {"each1_index": state.get("each1_index", -1) + 1}


builder = StateGraph(State)
builder.add_node("each1", each1)
builder.add_node("each1_body", each1_body)
builder.add_edge(START, "each1")
builder.add_edge("each1_body", "each1")
builder.add_conditional_edges("each1", lambda state: "each1_body" if state["each1_index"] < 1 else END)
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}, "max_concurrency": 1000}
graph.invoke({}, config)
graph.invoke(Command(resume="ask1#1"), config)
result = graph.invoke(Command(resume="ask2#1"), config) or {}
asks = result.get("__interrupt__", [])
assert not asks, asks
