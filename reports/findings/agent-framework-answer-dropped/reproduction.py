"""Agent Framework 1.26.0: an accepted answer is dropped, and its question is asked again."""

import asyncio

from agent_framework import InMemoryCheckpointStorage, RunContext, step, workflow
from agent_framework.observability import disable_instrumentation

disable_instrumentation()


@step
async def ask(question: str, ctx: RunContext):
    return await ctx.request_info(question, str, request_id=question)


async def review(item):
    return [await ask(f"Approve {item}?"), await ask(f"Publish {item}?")]


@workflow
async def review_all(items):
    return await asyncio.gather(*map(review, items))


async def main():
    flow, asked = review_all.build(checkpoint_storage=InMemoryCheckpointStorage()), []
    result = await flow.run(["a", "b", "c"])
    while requests := result.get_request_info_events():
        asked += [request.request_id for request in requests]
        result = await flow.run(responses={request.request_id: "yes" for request in requests})
    assert len(asked) == len(set(asked)), asked


asyncio.run(main())
