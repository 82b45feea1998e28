"""LangGraph 1.3.6: The run should have gone on, but the engine crashed: UnboundLocalError: cannot access local
variable 'resume_is_map' where it is not associated with a value
"""

from contextlib import suppress
from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import EmptyInputError
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt


class State(TypedDict, total=False):
    ask1_output: Any


def ask1(state):
    return {"ask1_output": interrupt("ask1")}


builder = StateGraph(State)
builder.add_node("ask1", ask1)
builder.add_edge(START, "ask1")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
graph.invoke({}, config)
with suppress(EmptyInputError):
    result = graph.invoke(Command(resume=None), config) or {}
    asks = result.get("__interrupt__", [])
    assert not asks, asks
