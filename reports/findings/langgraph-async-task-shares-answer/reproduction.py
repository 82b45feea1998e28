"""LangGraph 1.0.8: ask2 should have been asked, but the run ended without asking."""

import asyncio

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.types import Command, interrupt


def work(step):
    return "done"


@task
async def task1():
    return work("task1")


@task
async def ask(question):
    return interrupt(question)


@entrypoint(checkpointer=InMemorySaver())
async def graph(state):
    await task1()
    await ask("ask1")
    await ask("ask2")
    return {}


config = {"configurable": {"thread_id": "1"}}


async def main():
    await graph.ainvoke({}, config)
    asks = (await graph.ainvoke(Command(resume="ask1#1"), config)).get("__interrupt__", [])
    assert [it.value for it in asks] == ["ask2"], asks


asyncio.run(main())
