"""LangGraph 1.3.6: ask2 should have been asked, but the run ended without asking."""

from contextlib import suppress
from typing import Annotated, Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import NodeError
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import AfterValidator, ValidationError


class Failure(Exception):
    pass


def validate(answer):
    if answer == "an invalid answer":
        raise ValueError(answer)
    return answer


Valid = Annotated[Any, AfterValidator(validate)]


class State(TypedDict, total=False):
    ask1_output: Any
    ask2_output: Any


def ask1(state):
    return {"ask1_output": interrupt("ask1", response_schema=Valid)}


builder = StateGraph(State)
builder.add_node("ask1", ask1)
builder.add_edge(START, "ask1")
attempt1_graph = builder.compile()


def attempt1_handler(state, error: NodeError):
    if not isinstance(error.error, Failure):
        raise error.error
    return Command(goto="ask2")


def ask2(state):
    return {"ask2_output": interrupt("ask2", response_schema=Valid)}


builder = StateGraph(State)
builder.add_node("attempt1", attempt1_graph, error_handler=attempt1_handler)
builder.add_node("ask2", ask2)
builder.add_edge(START, "attempt1")
builder.add_edge("attempt1", "ask2")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
with suppress(ValidationError):
    graph.invoke(Command(resume={asks[0].id: "an invalid answer"}), config)
result = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config) or {}
asks = result.get("__interrupt__", [])
assert [it.value for it in asks] == ["ask2"], asks
