"""LangGraph 1.3.6: The answer to ask1 in each1[0] should have been taken, but the same ask came back."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.types import Command, interrupt


@entrypoint()
def each1_body(state):
    interrupt(["ask1", state["each1_index"]])
    return {}


@entrypoint(checkpointer=InMemorySaver())
def graph(state):
    for each1_index in range(2):
        each1_body.invoke({**state, "each1_index": each1_index})
    return {}


config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config, durability="exit")["__interrupt__"]
asks = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config, durability="exit")["__interrupt__"]
asks = graph.invoke(Command(resume={asks[0].id: "ask1#2"}), config, durability="exit").get("__interrupt__", [])
assert not asks, asks
