"""adk 2.17.1: task1 should have seen each1 = ["ask1#1", "ask1#2"], but saw ["ask1#2", "ask1#2"]."""

import asyncio
import json

from google.adk import Runner, Workflow
from google.adk.apps import App
from google.adk.events import RequestInput
from google.adk.sessions import InMemorySessionService
from google.adk.workflow import node
from google.genai import types


def key(label):
    return json.dumps([part for part in label if isinstance(part, str)])


@node(rerun_on_resume=True)
def ask(ctx, node_input):
    if key(node_input) not in ctx.resume_inputs:
        return RequestInput(interrupt_id=key(node_input), payload=node_input)
    return ctx.resume_inputs[key(node_input)]


@node
def task(ctx, node_input):
    return work(*node_input)


@node(rerun_on_resume=True)
async def workflow(ctx, node_input):
    scope = dict(node_input)
    scope["each1"] = []
    for scope["each1.index"], scope["each1.item"] in enumerate(["a", "b"]):
        scope["ask1"] = await ctx.run_node(ask, ["ask1", scope["each1.index"]])
        scope["each1"] = [*scope["each1"], scope["ask1"]]
    scope["task1"] = await ctx.run_node(task, ["task1", [scope.get("each1", ...)]])
    return scope


def begin():
    return {}


flow = Workflow(name="flow", edges=[("START", begin, workflow)])


class Client:
    def __init__(self):
        self.sessions = InMemorySessionService()
        app = App(name="app", root_agent=flow)
        self.runner = Runner(app=app, session_service=self.sessions, auto_create_session=True)

    async def start(self, run):
        return await self.send(run, new_message=types.UserContent("Go."))

    async def answer(self, run, answers):
        calls, parts = await self.open_calls(run), []
        for id_, value in answers:
            # ADK parses a text as JSON if it can, so a text is sent as JSON.
            response = {"result": json.dumps(value) if isinstance(value, str) else value}
            response = types.FunctionResponse(id=id_, name=calls[id_].name, response=response)
            parts.append(types.Part(function_response=response))
        return await self.send(run, new_message=types.UserContent(parts))

    async def send(self, run, **request):
        replies = []
        try:
            async for event in self.runner.run_async(user_id="user", session_id=run, **request):
                parts = event.content.parts if event.content else []
                replies += [part.text for part in parts if part.text]
        except (Failure, StepFailed) as failure:
            return {"status": "failed", "asks": [], "replies": replies, "error": str(failure)}
        asks = [(id_, call.args["payload"]) for id_, call in (await self.open_calls(run)).items()]
        return {"status": "paused" if asks else "done", "asks": asks, "replies": replies}

    async def open_calls(self, run):
        calls = {}
        for event in (await self.session(run)).events:
            calls |= {it.id: it for it in event.get_function_calls() if it.id in (event.long_running_tool_ids or ())}
            for response in event.get_function_responses():
                calls.pop(response.id, None)
        return calls

    async def session(self, run):
        return await self.sessions.get_session(app_name="app", user_id="user", session_id=run)


class Failure(Exception):
    pass


class StepFailed(Exception):
    pass


def places(reply):
    """Each open ask with its lane."""
    return [[part for part in label if isinstance(part, str)] for _, label in reply["asks"]]


def id_of(place, reply):
    assert place in places(reply), (place, reply)
    return reply["asks"][places(reply).index(place)][0]


ran = []


def work(step, saw, lane=()):
    ran.append(([step, *lane], saw))
    return "done"


async def main():
    client = Client()
    reply0 = await client.start("run1")
    reply1 = await client.answer("run1", [(id_of(["ask1"], reply0), "ask1#1")])
    await client.answer("run1", [(id_of(["ask1"], reply1), "ask1#2")])
    seen = [saw[0] for task, saw in ran if task == ["task1"]]
    assert seen[0] == ["ask1#1", "ask1#2"], seen


asyncio.run(main())
