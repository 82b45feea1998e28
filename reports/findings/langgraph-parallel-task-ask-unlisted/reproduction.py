"""LangGraph 1.3.6: ask1 in each1[0] > each2[1] has no answer and should still be listed, but is gone."""

import asyncio
from typing import Annotated, Any, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt


def extend(old, new):
    return [] if new is None else old + new


class State(TypedDict, total=False):
    each1_item: Any
    each2_index: int
    each2_item: Any
    each2_output: Any
    ask1_output: Any
    each2_results: Annotated[list, extend]


class Output(TypedDict, total=False):
    each2_results: Any


class Output2(TypedDict):
    pass


async def ask1(state):
    return {"ask1_output": interrupt(["ask1", state["each1_item"], state["each2_item"]])}


async def each2_keep(state):
    return {"each2_results": [[state["each2_index"], state["each2_index"]]]}


builder = StateGraph(State, output_schema=Output)
builder.add_sequence([ask1, each2_keep])
builder.add_edge(START, "ask1")
each2_body_graph = builder.compile()


async def do_nothing(state):
    return {}


async def each2_join(state):
    return {
        "each2_output": [result for _, result in sorted(state["each2_results"], key=lambda pair: pair[0])],
        "each2_results": None,
    }


builder = StateGraph(State, output_schema=Output2)
builder.add_node("each2", do_nothing)
builder.add_sequence([("each2_body", each2_body_graph), each2_join])
builder.add_edge(START, "each2")
builder.add_conditional_edges(
    "each2",
    lambda state: [
        Send("each2_body", {**state, "each2_index": index, "each2_item": item}) for index, item in enumerate(["a", "b"])
    ],
)
each1_body_inner = builder.compile()


@task
async def each1_body(state):
    return await each1_body_inner.ainvoke(state) or {}


@entrypoint(checkpointer=InMemorySaver())
async def graph(state):
    futures = [each1_body({**state, "each1_item": item}) for item in ["a", "b"]]
    await asyncio.gather(*futures)
    return {}


def find(question, asks):
    return next(it for it in asks if it.value == question)


config = {"configurable": {"thread_id": "1"}, "recursion_limit": 10_000}


async def main():
    asks = (await graph.ainvoke({}, config, durability="sync"))["__interrupt__"]
    asks = (
        await graph.ainvoke(Command(resume={find(["ask1", "a", "a"], asks).id: "ask1#1"}), config, durability="sync")
    ).get("__interrupt__", [])
    questions = sorted((it.value for it in asks), key=str)
    assert questions == [["ask1", "a", "b"], ["ask1", "b", "a"], ["ask1", "b", "b"]], questions


asyncio.run(main())
