"""LangGraph 1.2.19: ask1 in each1[1] should have an id of its own, but has that of ask1 in each1[0]."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.types import Command, interrupt


@entrypoint(checkpointer=InMemorySaver())
def graph(state):
    for each1_index in range(2):
        interrupt(["ask1", each1_index])
    return {}


config = {"configurable": {"thread_id": "1"}}
earlier_asks = graph.invoke({}, config)["__interrupt__"]
asks = graph.invoke(Command(resume={earlier_asks[0].id: "ask1#1"}), config).get("__interrupt__", [])
ids = [it.id for it in [earlier_asks[0], *asks]]
assert len(set(ids)) == len(ids), asks
