"""Agent Framework 1.26.0: the answer to one branch's request is given to another branch's."""

import asyncio

from agent_framework import InMemoryCheckpointStorage, RunContext, step, workflow
from agent_framework.observability import disable_instrumentation

disable_instrumentation()


@step
async def ask(question: str, ctx: RunContext):
    return question, await ctx.request_info(question, str)


async def review(item):
    return [await ask(f"Approve {item}?"), await ask(f"Publish {item}?")]


@workflow
async def review_all(items):
    return await asyncio.gather(*map(review, items))


async def main():
    flow = review_all.build(checkpoint_storage=InMemoryCheckpointStorage())
    result = await flow.run(["a", "b"])
    while requests := result.get_request_info_events():
        # The human answers each question by repeating it.
        result = await flow.run(responses={request.request_id: request.data for request in requests})
    pairs = [pair for branch in result.get_outputs()[0] for pair in branch]
    assert all(question == answer for question, answer in pairs), pairs


asyncio.run(main())
