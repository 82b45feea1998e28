"""LangGraph 1.2.18: task2 should have seen task1 = "done", but saw null."""

import asyncio

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task

seen = []


def work(step, saw=()):
    if step == "task2":
        seen.append(saw[0])
    return "done"


@task
async def task1():
    return work("task1")


@task
async def task2(saw):
    return work("task2", saw)


@entrypoint(checkpointer=InMemorySaver())
async def graph(state):
    state = dict(state)
    state["task1_output"] = await task1()
    await task2([state.get("task1_output", ...)])
    return {}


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

    await send({}, config)
    assert seen[0] == "done", seen


asyncio.run(main())
