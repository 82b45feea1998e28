"""llamaindex 2.26.1: a run that is restored just after its answer should ship once, but ships twice."""

import asyncio
import json

from workflows import Context, Workflow, step
from workflows.events import Event, HumanResponseEvent, InputRequiredEvent, StartEvent, StopEvent

shipped = []
answered, go_on = asyncio.Event(), asyncio.Event()


class Approved(Event): ...


class Flow(Workflow):
    @step
    async def approve(self, ctx: Context, ev: StartEvent) -> Approved:
        await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent(), requirements={"user": "a"})
        answered.set()
        await go_on.wait()  # Any slow work, during which the snapshot is taken.
        return Approved()

    @step
    async def ship(self, ev: Approved) -> StopEvent:
        shipped.append("order")
        await asyncio.sleep(0.1)
        return StopEvent()


async def main():
    handler = Flow().run()
    async for event in handler.stream_events():
        if isinstance(event, InputRequiredEvent):
            break
    handler.ctx.send_event(HumanResponseEvent(user="a"))
    await answered.wait()
    saved = json.dumps(handler.ctx.to_dict())
    await handler.cancel_run()
    assert shipped == []

    go_on.set()
    flow = Flow()
    await flow.run(ctx=Context.from_dict(flow, json.loads(saved)))
    assert shipped == ["order"], shipped


asyncio.run(main())
