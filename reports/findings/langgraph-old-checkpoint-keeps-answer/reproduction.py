"""LangGraph 1.3.6: task1 should have seen ask1 = "ask1#1", but saw "other answer", which another branch of the run
got.
"""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    ask1_output: Any
    task1_output: Any


seen = []


def work(step, saw=()):
    if step == "task1":
        seen.append(saw[0])
    return "done"


def ask1(state):
    return {"ask1_output": interrupt("ask1")}


def task1(state):
    return {"task1_output": work("task1", [state.get("ask1_output", ...)])}


builder = StateGraph(State)
builder.add_sequence([ask1, task1])
builder.add_edge(START, "ask1")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
paused = config | graph.get_state(config).config
seen_then = list(seen)
graph.invoke(Command(resume={asks[0].id: "other answer"}), config)
seen[:] = seen_then
graph.invoke(Command(resume={asks[0].id: "ask1#1"}), paused)
assert seen[0] == "ask1#1", seen
