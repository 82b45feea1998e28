"""LangGraph 1.2.15: The record should have ask1 once, but has it twice."""

from contextlib import suppress
from typing import Annotated, Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import AfterValidator, ValidationError


def extend(old, new):
    return [] if new is None else old + new


def validate(answer):
    if answer == "an invalid answer":
        raise ValueError(answer)
    return answer


Valid = Annotated[Any, AfterValidator(validate)]


class State(TypedDict, total=False):
    ask1_output: Any
    ask2_output: Any
    ledger: Annotated[list, extend]


def do_nothing(state):
    return {}


def ask2(state):
    return {"ask2_output": interrupt("ask2", response_schema=Valid), "ledger": ["ask2"]}


def ask1(state):
    return {"ask1_output": interrupt("ask1", response_schema=Valid), "ledger": ["ask1"]}


builder = StateGraph(State)
builder.add_node("parallel1", do_nothing)
builder.add_node("ask2", ask2)
builder.add_node("ask1", ask1)
builder.add_node("parallel1_join", do_nothing)
builder.add_edge(START, "parallel1")
builder.add_conditional_edges("parallel1", lambda state: ["ask1", "ask2"])
builder.add_edge(["ask1", "ask2"], "parallel1_join")
graph = builder.compile(checkpointer=InMemorySaver())


def find(question, asks):
    return next(it for it in asks if it.value == question)


config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config, durability="exit")["__interrupt__"]
with suppress(ValidationError):
    graph.invoke(Command(resume={find("ask1", asks).id: "an invalid answer"}), config, durability="exit")
asks = graph.invoke(Command(resume={find("ask1", asks).id: "ask1#1"}), config, durability="exit")["__interrupt__"]
with suppress(ValidationError):
    graph.invoke(Command(resume={asks[0].id: "an invalid answer"}), config, durability="exit")
graph.invoke(Command(resume={asks[0].id: "ask2#1"}), config, durability="exit")
ledger = graph.get_state(config).values.get("ledger", [])
assert ledger.count("ask1") == 1, ledger
