"""LangGraph 1.2.12: ask2 should have been asked, but the run ended without asking."""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict):
    pass


def ask1_onwards(state):
    interrupt("ask1")
    interrupt("ask2")
    return {}


builder = StateGraph(State)
builder.add_node("ask1_onwards", ask1_onwards)
builder.add_edge(START, "ask1_onwards")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
graph.invoke({}, config)
state = graph.get_state(config)
asks = [it for node in state.tasks for it in node.interrupts] if state.next else []
graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config)
state = graph.get_state(config)
asks = [it for node in state.tasks for it in node.interrupts] if state.next else []
assert [it.value for it in asks] == ["ask2"], asks
