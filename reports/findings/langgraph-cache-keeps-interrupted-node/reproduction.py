"""LangGraph 1.2.14: The run should have gone on, but the engine crashed: IndexError: deque index out of range"""

from typing import Any, TypedDict

from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import CachePolicy, Command, interrupt


class State(TypedDict, total=False):
    ask1_output: Any


def cache_key(*arguments):
    return repr(arguments)


cache = InMemoryCache()


def ask1(state):
    return {"ask1_output": interrupt("ask1")}


builder = StateGraph(State)
builder.add_node("ask1", ask1, cache_policy=CachePolicy(key_func=cache_key))
builder.add_edge(START, "ask1")
graph = builder.compile(checkpointer=InMemorySaver(), cache=cache)

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
result = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config) or {}
asks = result.get("__interrupt__", [])
assert not asks, asks
