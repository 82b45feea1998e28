"""llamaindex 2.26.1: task1 should have seen ask1 = "ask1#1", but saw "ask2#1", the answer to ask2."""

import asyncio
import json

from workflows import Context, Workflow, step
from workflows.events import (
    Event,
    HumanResponseEvent,
    InputRequiredEvent,
    StartEvent,
    StopEvent,
    UnhandledEvent,
    WorkflowIdleEvent,
)


async def ask(ctx, label):
    key = json.dumps(label)
    answer = await ctx.wait_for_event(
        HumanResponseEvent, InputRequiredEvent(key=key), waiter_id=key, requirements={"key": key}
    )
    return answer.response


class Interview1(Event): ...


class Task1(Event): ...


class Flow(Workflow):
    @step
    async def start(self, ctx: Context, ev: StartEvent) -> Interview1:
        scope = {}
        return Interview1(scope=scope)

    @step
    async def interview1(self, ctx: Context, ev: Interview1) -> Task1:
        scope = dict(ev.scope)
        scope["ask1"] = await ask(ctx, ["ask1"])
        scope["ask2"] = await ask(ctx, ["ask2"])
        return Task1(scope=scope)

    @step
    async def task1(self, ctx: Context, ev: Task1) -> StopEvent:
        scope = dict(ev.scope)
        scope["task1"] = work("task1", [scope.get("ask1", ...)])
        return StopEvent()


class Ping(Event):
    """No step takes it, so the engine reports it once it has taken in all that was sent before."""


class Client:
    def __init__(self):
        self.workflow, self.contexts, self.handlers, self.last = Flow(timeout=None), {}, {}, {}

    async def start(self, run):
        self.contexts[run] = Context(self.workflow)
        self.launch(run)
        return await self.settle(run, [])

    async def answer(self, run, answers):
        if self.last[run]["status"] != "paused":
            return self.last[run] | {"replies": []}
        if run not in self.handlers:
            self.launch(run)
            await self.settle(run, list(self.last[run]["asks"]))
        for key, value in answers:
            self.contexts[run].send_event(HumanResponseEvent(key=key, response=value))
        return await self.settle(run, [ask for ask in self.last[run]["asks"] if ask[0] not in dict(answers)])

    def launch(self, run):
        handler = self.workflow.run(ctx=self.contexts[run])
        self.handlers[run] = handler, handler.stream_events(expose_internal=True)

    async def settle(self, run, asks):
        (handler, stream), pinged = self.handlers[run], False
        reply = self.last[run] = {"status": "paused", "asks": asks, "replies": []}
        handler.ctx.send_event(Ping())
        async for event in stream:
            if isinstance(event, InputRequiredEvent):
                asks.append((event.key, json.loads(event.key)))
            pinged |= isinstance(event, UnhandledEvent) and event.event_type == "Ping"
            if pinged and (isinstance(event, WorkflowIdleEvent) or getattr(event, "idle", False)):
                return reply
        reply.update(status="done", asks=[])
        await handler
        return reply

    def save(self):
        return json.dumps([self.last, {run: ctx.to_dict() for run, ctx in self.contexts.items()}])

    def load(self, saved):
        self.last, contexts = json.loads(saved)
        self.contexts = {run: Context.from_dict(self.workflow, data) for run, data in contexts.items()}

    async def close(self):
        for handler, _ in self.handlers.values():
            await handler.cancel_run()


ran = []


def work(step, saw, lane=()):
    ran.append(([step, *lane], saw))
    return "done"


async def main():
    client = Client()
    reply0 = await client.start("run1")
    saved = client.save()
    await client.close()
    client = Client()
    client.load(saved)
    reply2 = await client.answer("run1", [(reply0["asks"][0][0], "ask1#1")])
    saved = client.save()
    await client.close()
    client = Client()
    client.load(saved)
    await client.answer("run1", [(reply2["asks"][0][0], "ask2#1")])
    seen = [saw[0] for task, saw in ran if task == ["task1"]]
    assert seen[0] == "ask1#1", seen


asyncio.run(main())
