"""Agent Framework 1.26.0: a request inside nested gathers makes run() raise CancelledError."""

import asyncio

from agent_framework import RunContext, step, workflow
from agent_framework.observability import disable_instrumentation

disable_instrumentation()


@step
async def ask(question: str, ctx: RunContext):
    return await ctx.request_info(question, str, request_id=question)


async def review(item):
    return await asyncio.gather(ask(f"Legal: {item}?"), ask(f"Finance: {item}?"))


@workflow
async def review_all(items):
    return await asyncio.gather(*map(review, items))


async def main():
    try:
        result = await review_all.build().run(["a", "b"])
    except asyncio.CancelledError as error:
        raise AssertionError("run() raised CancelledError, and did not pause") from error
    assert result.get_request_info_events(), result


asyncio.run(main())
