"""LangGraph 1.3.6: The answer to ask1 should have been taken, but the same ask came back."""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphDrained
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    lane: list


def work(step):
    return "done"


drained = set()


def drain_and_work(*arguments):
    # Stops the run after this task, as a server that shuts down does.
    if repr(arguments) not in drained:
        drained.add(repr(arguments))
        get_runtime().control.request_drain()
    return work(*arguments)


def ask2_onwards(state):
    interrupt(["ask2", *state["lane"]])
    return {}


builder = StateGraph(State)
builder.add_node("ask2_onwards", ask2_onwards)
builder.add_edge(START, "ask2_onwards")
sub1 = builder.compile()


@task
def task1():
    return drain_and_work("task1")


@task
def call1(state):
    return sub1.invoke(state)


def ask1_onwards(state):
    interrupt("ask1")
    task1().result()
    call1({"lane": ["call1"]}).result()
    return {}


builder = StateGraph(State)
builder.add_node("ask1_onwards", ask1_onwards)
builder.add_edge(START, "ask1_onwards")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}, "max_concurrency": 1000}


def send(message, config):
    try:
        result = graph.invoke(message, config) or {}
        asks = result.get("__interrupt__", [])
    except GraphDrained:
        return send(None, config)
    return asks


asks = send({}, config)
asks = send(Command(resume={asks[0].id: "ask1#1"}), config)
assert [it.value for it in asks] == [["ask2", "call1"]], asks
