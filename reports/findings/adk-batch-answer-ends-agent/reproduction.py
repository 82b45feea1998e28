"""adk 2.17.1: one message answers an agent's confirmation and another node's request, and the agent stops short."""

import asyncio

from google.adk import Runner, Workflow
from google.adk.agents import LlmAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.events import RequestInput
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.adk.tools import FunctionTool
from google.adk.workflow import JoinNode, node
from google.genai import types

ran = []


class Scripted(BaseLlm):
    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        ran.append("model")
        has_called = any(part.function_call for it in llm_request.contents for part in it.parts)
        call = types.Part(function_call=types.FunctionCall(name="refund", args={}))
        yield LlmResponse(content=types.ModelContent("Refunded." if has_called else [call]))


def refund():
    ran.append("refund")
    return {"ok": True}


@node
def ask():
    return RequestInput()


async def after_the_answers(together):
    agent = LlmAgent(name="agent", model=Scripted(), tools=[FunctionTool(refund, require_confirmation=True)])
    join = JoinNode(name="join")
    flow = Workflow(name="flow", edges=[("START", ask, join), ("START", agent, join)])
    app = App(name="app", root_agent=flow, resumability_config=ResumabilityConfig(is_resumable=True))
    runner = Runner(app=app, session_service=InMemorySessionService(), auto_create_session=True)

    async def send(parts):
        return [it async for it in runner.run_async(user_id="u", session_id="s", new_message=types.UserContent(parts))]

    calls = [call for event in await send("Go.") if event.long_running_tool_ids for call in event.get_function_calls()]
    responses = [types.FunctionResponse(id=it.id, name=it.name, response={"confirmed": True}) for it in calls]
    answers = [types.Part(function_response=response) for response in responses]
    ran.clear()
    for parts in [answers] if together else [[answer] for answer in answers]:
        await send(parts)
    return list(ran)


assert asyncio.run(after_the_answers(together=False)) == ["refund", "model"], ran
assert asyncio.run(after_the_answers(together=True)) == ["refund", "model"], ran
