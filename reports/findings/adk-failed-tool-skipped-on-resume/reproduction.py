"""adk 2.17.1: a run that is resumed after a tool failed should run that tool again, but goes on without it."""

import asyncio
from contextlib import suppress

from google.adk import Runner, Workflow
from google.adk.agents import LlmAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.genai import types

ran = []


class Scripted(BaseLlm):
    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        called = any(part.function_call for content in llm_request.contents for part in content.parts)
        call = types.Part.from_function_call(name="flaky", args={})
        yield LlmResponse(content=types.ModelContent("Done." if called else call))


def flaky():
    ran.append("flaky")
    if ran.count("flaky") == 1:
        raise ConnectionError
    return "ok"


def after():
    ran.append("after")


async def main():
    agent = LlmAgent(name="agent", model=Scripted(), tools=[flaky])
    flow = Workflow(name="flow", edges=[("START", agent, after)])
    app = App(name="app", root_agent=flow, resumability_config=ResumabilityConfig(is_resumable=True))
    runner = Runner(app=app, session_service=InMemorySessionService(), auto_create_session=True)
    with suppress(ConnectionError):
        async for event in runner.run_async(user_id="user", session_id="run", new_message=types.UserContent("Go.")):
            invocation = event.invocation_id
    async for _ in runner.run_async(user_id="user", session_id="run", invocation_id=invocation):
        pass
    assert ran == ["flaky", "flaky", "after"], ran


asyncio.run(main())
