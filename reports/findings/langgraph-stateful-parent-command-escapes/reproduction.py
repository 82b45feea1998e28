"""LangGraph 1.0.5: The run should have gone on, but the engine crashed: ParentCommand:
Command(graph='each1_whole|each2_whole', update={'each1_index': 0, 'each2_index': 1, 'task1_output': 'done',
'ledger': [['task1', 0, 0]]}, goto='each1')
"""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command


class State(TypedDict, total=False):
    each1_index: int
    each2_index: int
    task1_output: Any


def work(step):
    return "done"


def each2_start(state):
    return {"each2_index": -1}


def each2(state):
    return {"each2_index": state["each2_index"] + 1}


def task1(state):
    return {"task1_output": work("task1")}


def each2_whole_leave(state):
    return Command(graph=Command.PARENT, update=state, goto="each1")


builder = StateGraph(State)
builder.add_sequence([each2_start, each2])
builder.add_node("task1", task1)
builder.add_node("each2_whole_leave", each2_whole_leave)
builder.add_edge(START, "each2_start")
builder.add_edge("task1", "each2")
builder.add_conditional_edges("each2", lambda state: "task1" if state["each2_index"] < 1 else "each2_whole_leave")
each2_whole_graph = builder.compile(checkpointer=True)


def each1(state):
    return {"each1_index": state.get("each1_index", -1) + 1}


def each1_whole_leave(state):
    return Command(graph=Command.PARENT, update=state, goto=END)


builder = StateGraph(State)
builder.add_node("each1", each1)
builder.add_node("each2_whole", each2_whole_graph)
builder.add_node("each1_whole_leave", each1_whole_leave)
builder.add_edge(START, "each1")
builder.add_conditional_edges("each1", lambda state: "each2_whole" if state["each1_index"] < 1 else "each1_whole_leave")
each1_whole_graph = builder.compile(checkpointer=True)

builder = StateGraph(State)
builder.add_node("each1_whole", each1_whole_graph)
builder.add_edge(START, "each1_whole")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
result = graph.invoke({}, config) or {}
asks = result.get("__interrupt__", [])
assert not asks, asks
