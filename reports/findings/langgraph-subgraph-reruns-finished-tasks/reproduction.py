"""LangGraph 1.2.15: The run should have gone on, but task1, which had finished, ran again (it should run once in
all).
"""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    lane: list


ran = []


def work(step, saw=(), lane=()):
    ran.append((step, *lane))
    return "done"


@task
def task1(saw, lane):
    return work("task1", saw, lane)


def task1_onwards(state):
    task1([], [*state["lane"]]).result()
    interrupt(["ask1", *state["lane"]])
    return {}


builder = StateGraph(State)
builder.add_node("task1_onwards", task1_onwards)
builder.add_edge(START, "task1_onwards")
sub1 = builder.compile()


@task
def call1(state):
    return sub1.invoke(state)


def call1_onwards(state):
    call1({"lane": ["call1"]}).result()
    return {}


builder = StateGraph(State)
builder.add_node("call1_onwards", call1_onwards)
builder.add_edge(START, "call1_onwards")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config)
assert ran == [("task1", "call1")], ran
