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
        self.workflow, self.contexts, self.handlers, self.last = Flow(timeout=None), {}, {}, {}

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
        (handler, stream), pinged = self.handlers[run], False
        reply = self.last[run] = {"status": "paused", "asks": asks, "replies": []}
        handler.ctx.send_event(Ping())
        async for event in stream:
            if isinstance(event, InputRequiredEvent):
                asks.append((event.key, json.loads(event.key)))$read_replies
            pinged |= isinstance(event, UnhandledEvent) and event.event_type == "Ping"
            if pinged and (isinstance(event, WorkflowIdleEvent) or getattr(event, "idle", False)):
                return reply
        reply.update(status="done", asks=[])
        $finish
        return reply

    def save(self):
        return json.dumps([self.last, {run: ctx.to_dict($serializer) for run, ctx in self.contexts.items()}])

    def load(self, saved):
        self.last, contexts = json.loads(saved)
        self.contexts = {run: Context.from_dict(self.workflow, data, $serializer) for run, data in contexts.items()}

    async def ledger(self, run):
        return await self.contexts[run].store.get("ledger", [])

    async def close(self):
        for handler, _ in self.handlers.values():
            await handler.cancel_run()
''')
_READ_REPLIES: Final = """
            elif type(event) is Event:
                reply["replies"].append(event.text)"""
_FINISH_OR_FAIL: Final = """try:
            await handler
        except Failure as failure:
            reply.update(status="failed", error=str(failure))"""
_WAIT_UNTIL_IDLE: Final = '\n            await self.settle(run, list(self.last[run]["asks"]))'
_UNANSWERED: Final = '[ask for ask in self.last[run]["asks"] if ask[0] not in dict(answers)]'


def client_source(workflow: Workflow, options: Options) -> str:
    kinds = {step.kind for step in workflow.steps()}
    return _CLIENT.substitute(
        read_replies=_READ_REPLIES if "reply" in kinds else "",
        finish=_FINISH_OR_FAIL if "fail" in kinds else "await handler",
        serializer="PickleSerializer()" if options["serializer"] == "pickle" else "",
        wait_until_idle=_WAIT_UNTIL_IDLE if options["sending"] == "when-idle" else "",
        still_open="[]" if options["asking"] == "wait-for-any" else _UNANSWERED,
    ).replace(", )", ")")
