"""LangGraph 1.3.6: The run should have gone on, but the engine crashed: ParentCommand:
Command(graph='graph|1|each3_whole', update={'each2_index': 0, 'each3_index': 1, 'ask2_output': 'ask2#1'},
goto='each2')
"""

from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    each1_index: int
    ask1_output: Any
    each2_index: int
    each3_index: int
    ask2_output: Any


def each1(state):
    return {"each1_index": state.get("each1_index", -1) + 1}


def ask1(state):
    return {"ask1_output": interrupt(["ask1", state["each1_index"]])}


builder = StateGraph(State)
builder.add_node("each1", each1)
builder.add_node("ask1", ask1)
builder.add_edge(START, "each1")
builder.add_edge("ask1", "each1")
builder.add_conditional_edges("each1", lambda state: "ask1" if state["each1_index"] < 1 else END)
each1_whole = builder.compile()


def each3_start(state):
    return {"each3_index": -1}


def each3(state):
    return {"each3_index": state["each3_index"] + 1}


def ask2(state):
    return {"ask2_output": interrupt(["ask2", state["each2_index"], state["each3_index"]])}


def each3_whole_leave(state):
    return Command(graph=Command.PARENT, update=state, goto="each2")


builder = StateGraph(State)
builder.add_sequence([each3_start, each3])
builder.add_node("ask2", ask2)
builder.add_node("each3_whole_leave", each3_whole_leave)
builder.add_edge(START, "each3_start")
builder.add_edge("ask2", "each3")
builder.add_conditional_edges("each3", lambda state: "ask2" if state["each3_index"] < 1 else "each3_whole_leave")
each3_whole_graph = builder.compile(checkpointer=True)


def each2(state):
    return {"each2_index": state.get("each2_index", -1) + 1}


def each3_whole(state):
    return each3_whole_graph.invoke(state)


builder = StateGraph(State)
builder.add_node("each2", each2)
builder.add_node("each3_whole", each3_whole)
builder.add_edge(START, "each2")
builder.add_conditional_edges("each2", lambda state: "each3_whole" if state["each2_index"] < 1 else END)
each2_whole = builder.compile()


@entrypoint(checkpointer=InMemorySaver())
def graph(state):
    each1_whole.invoke(state)
    each2_whole.invoke(state)
    return {}


config = {"configurable": {"thread_id": "1"}, "recursion_limit": 10_000}
asks = graph.invoke({}, config)["__interrupt__"]
asks = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config)["__interrupt__"]
asks = graph.invoke(Command(resume={asks[0].id: "ask2#1"}), config).get("__interrupt__", [])
assert not asks, asks
