"""adk 2.17.1: The run should have gone on, but the engine crashed: RuntimeError: A dynamic node started without
awaiting ctx.run_node() requested human input, but a detached node cannot be resumed. Await ctx.run_node()
directly.
"""

import asyncio
import json

from google.adk import Runner, Workflow
from google.adk.apps import App
from google.adk.events import RequestInput
from google.adk.sessions import InMemorySessionService
from google.adk.workflow import node
from google.genai import types


def key(label):
    return json.dumps(label)


@node(rerun_on_resume=True)
def ask(ctx, node_input):
    if key(node_input) not in ctx.resume_inputs:
        return RequestInput(interrupt_id=key(node_input), payload=node_input)
    return ctx.resume_inputs[key(node_input)]


@node
def task(ctx, node_input):
    return work(*node_input)


@node(rerun_on_resume=True)
async def ask1_branch(ctx, node_input):
    scope = dict(node_input)
    scope["ask1"] = await ctx.run_node(ask, ["ask1"])
    return scope


@node(rerun_on_resume=True)
async def task1_branch(ctx, node_input):
    scope = dict(node_input)
    scope["task1"] = await ctx.run_node(task, ["task1", []])
    scope["task2"] = await ctx.run_node(task, ["task2", []])
    scope["ask2"] = await ctx.run_node(ask, ["ask2"])
    return scope


@node(rerun_on_resume=True)
async def workflow(ctx, node_input):
    scope = dict(node_input)
    ends = await asyncio.gather(
        ctx.run_node(ask1_branch, scope | {"parallel1.index": 0}, use_sub_branch=True),
        ctx.run_node(task1_branch, scope | {"parallel1.index": 1}, use_sub_branch=True),
    )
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


def work(step, saw, lane=()):
    return "done"


async def main():
    client = Client()
    await client.start("run1")


asyncio.run(main())
