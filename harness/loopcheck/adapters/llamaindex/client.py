"""The source of the client, which drives runs through their handlers as an application would."""

from string import Template
from typing import Final

from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_CLIENT: Final = Template('''
class Ping(Event):
    """No step takes it, so the engine reports it once it has taken in all that was sent before."""


class Client:
    def __init__(self):
        self.workflow, self.contexts, self.handlers, self.last = Flow(timeout=None), {}, {}, {}$no_snapshots

    async def start(self, run):
        self.contexts[run] = Context(self.workflow)
        self.launch(run)
        return await self.settle(run, [])

    async def answer(self, run, answers):
        if self.last[run]["status"] != "paused":
            return self.last[run] | {"replies": []}
        if run not in self.handlers:
            self.launch(run)$wait_until_idle
        for key, value in answers:
            self.contexts[run].send_event(HumanResponseEvent(key=key, response=value))
        return await self.settle(run, $still_open)

    def launch(self, run):
        handler = self.workflow.run(ctx=self.contexts[run])
        self.handlers[run] = handler, handler.stream_events(expose_internal=True)

    async def settle(self, run, asks):
        (handler, stream), pinged = self.handlers[run], False$throttle
        reply = self.last[run] = {"status": "paused", "asks": asks, "replies": []}
        handler.ctx.send_event(Ping())
        async for event in stream:$checkpoint
            if isinstance(event, InputRequiredEvent):
                asks.append((event.key, json.loads(event.key)))$read_replies
            pinged |= isinstance(event, UnhandledEvent) and event.event_type == "Ping"
            if pinged and (isinstance(event, WorkflowIdleEvent) or getattr(event, "idle", False)):$store_pause
                return reply
        reply.update(status="done", asks=[])
        $finish$store_end
        return reply

    async def amend(self, run, variable, value):
        async with self.contexts[run].store.edit_state() as state:
            state["scope"] = state["scope"] | {variable: value}$store_end
        return self.last[run] | {"replies": []}
$storage
    async def ledger(self, run):
        return await self.contexts[run].store.get("ledger", [])

    async def close(self):
        for handler, _ in self.handlers.values():
            await handler.cancel_run()
''')
_SAVE_ON_DEMAND: Final = """
    def save(self):
        return json.dumps([self.last, {run: ctx.to_dict($serializer) for run, ctx in self.contexts.items()}])

    def load(self, saved):
        self.last, contexts = json.loads(saved)
        self.contexts = {run: Context.from_dict(self.workflow, data, $serializer) for run, data in contexts.items()}
"""
_SAVE_AS_IT_RUNS: Final = """
    def watch_writes(self, write):
        self.before_write = write

    def store(self, run, snapshot):
        self.before_write()
        self.stored[run] = json.dumps([self.last[run], snapshot])

    def save(self):
        return json.dumps(self.stored)

    def load(self, saved):
        self.stored = json.loads(saved)
        for run, text in self.stored.items():
            self.last[run], snapshot = json.loads(text)
            self.contexts[run] = Context.from_dict(self.workflow, snapshot, $serializer)

    async def recover(self, run):
        if self.last[run]["status"] != "paused":
            return self.last[run] | {"replies": []}
        self.launch(run)
        reply = await self.settle(run, [])
        if reply["status"] == "paused":
            reply["asks"] = [(key, json.loads(key)) for key in await self.contexts[run].store.get("open", [])]
            self.store(run, self.contexts[run].to_dict($serializer))
        return reply
"""
# A snapshot replays the whole run, so they are throttled, as the guide advises. One of a run that has just ended is
# left to the end of the request, since resuming it would start a new run.
_CHECKPOINT: Final = """
            if isinstance(event, StepStateChanged) and event.step_state == StepState.NOT_RUNNING:
                if next(due, False) and (snapshot := handler.ctx.to_dict($serializer))["is_running"]:
                    self.store(run, snapshot)"""
_STORE: Final = "self.store(run, self.contexts[run].to_dict($serializer))"
_READ_REPLIES: Final = """
            elif type(event) is Event:
                reply["replies"].append(event.text)"""
_FINISH_OR_FAIL: Final = """try:
            await handler
        except $failures as failure:
            reply.update(status="failed", error=str(failure))"""
_WAIT_UNTIL_IDLE: Final = '\n            await self.settle(run, list(self.last[run]["asks"]))'
_UNANSWERED: Final = '[ask for ask in self.last[run]["asks"] if ask[0] not in dict(answers)]'


def client_source(workflow: Workflow, options: Options) -> str:
    kinds = {step.kind for step in workflow.steps()}
    durable = bool(options["durable"])
    client = _CLIENT.safe_substitute(
        storage=_SAVE_AS_IT_RUNS if durable else _SAVE_ON_DEMAND,
        no_snapshots="\n        self.stored, self.before_write = {}, lambda: None" * durable,
        throttle="\n        due = iter([True, True, False, True, False, False, True])" * durable,
        checkpoint=_CHECKPOINT * durable,
        finish=_FINISH_OR_FAIL if durable or "fail" in kinds else "await handler",
        store_pause=f"\n                {_STORE}" * durable,
        store_end=f"\n        {_STORE}" * durable,
    )
    return (
        Template(client)
        .substitute(
            read_replies=_READ_REPLIES if "reply" in kinds else "",
            failures="(Failure, StepFailed)" if durable else "Failure",
            serializer="PickleSerializer()" if options["serializer"] == "pickle" else "",
            wait_until_idle=_WAIT_UNTIL_IDLE if options["sending"] == "when-idle" else "",
            still_open="[]" if options["asking"] == "wait-for-any" else _UNANSWERED,
        )
        .replace(", )", ")")
    )
