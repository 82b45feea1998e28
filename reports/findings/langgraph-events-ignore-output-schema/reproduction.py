"""LangGraph 1.3.6: The run should have gone on, but the engine crashed: InvalidUpdateError: At key 'each1_item':
Can receive only one value per step. Use an Annotated key to handle multiple values. ...
"""

import asyncio
from typing import Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt


class State(TypedDict, total=False):
    each1_item: Any
    ask1_output: Any


class Output(TypedDict):
    pass


async def ask1(state):
    return {"ask1_output": interrupt(["ask1", state["each1_item"]])}


builder = StateGraph(State, output_schema=Output)
builder.add_node("ask1", ask1)
builder.add_edge(START, "ask1")
each1_body_graph = builder.compile()


async def do_nothing(state):
    return {}


builder = StateGraph(State)
builder.add_node("each1", do_nothing)
builder.add_sequence([("each1_body", each1_body_graph), ("each1_join", do_nothing)])
builder.add_edge(START, "each1")
builder.add_conditional_edges(
    "each1", lambda state: [Send("each1_body", {**state, "each1_item": item}) for item in ["a", "b"]]
)
graph = builder.compile(checkpointer=InMemorySaver())


def find(question, asks):
    return next(it for it in asks if it.value == question)


config = {"configurable": {"thread_id": "1"}}


async def main():
    async def send(message, config):
        asks = []
        async for event in graph.astream_events(
            message, config, stream_mode=["updates", "custom"], subgraphs=True, version="v2"
        ):
            if event["event"] == "on_chain_stream" and not event["parent_ids"]:
                namespace, mode, chunk = event["data"]["chunk"]
                if mode != "custom" and not namespace:
                    asks += (chunk or {}).get("__interrupt__", ())
        return asks

    asks = await send({}, config)
    asks = await send(Command(resume={find(["ask1", "a"], asks).id: "ask1#1"}), config)
    asks = await send(Command(resume={asks[0].id: "ask1#2"}), config)
    assert not asks, asks


asyncio.run(main())
