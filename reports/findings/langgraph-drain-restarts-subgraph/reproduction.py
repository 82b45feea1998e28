"""LangGraph 1.3.1: The run should have gone on, but task1, which had finished, ran again (it should run once in
all).
"""

from contextlib import suppress
from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphDrained
from langgraph.graph import START, StateGraph
from langgraph.runtime import get_runtime


class Failure(Exception):
    pass


class State(TypedDict, total=False):
    task1_output: Any
    task2_output: Any


ran = []


def work(step):
    ran.append(step)
    return "done"


drained = set()


def drain_and_work(*arguments):
    # Stops the run after this task, as a server that shuts down does.
    if repr(arguments) not in drained:
        drained.add(repr(arguments))
        get_runtime().control.request_drain()
    return work(*arguments)


def task1(state):
    return {"task1_output": drain_and_work("task1")}


def task2(state):
    return {"task2_output": drain_and_work("task2")}


builder = StateGraph(State)
builder.add_sequence([task1, task2])
builder.add_edge(START, "task1")
attempt1_graph = builder.compile()


def attempt1(state):
    with suppress(Failure):
        return attempt1_graph.invoke(state)
    return {}


builder = StateGraph(State)
builder.add_node("attempt1", attempt1)
builder.add_edge(START, "attempt1")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}


def send(message, config):
    try:
        result = graph.invoke(message, config, durability="exit") or {}
        asks = result.get("__interrupt__", [])
    except GraphDrained:
        return send(None, config)
    return asks


send({}, config)
assert ran == ["task1", "task2"], ran
