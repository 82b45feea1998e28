"""adk 2.17.1: after a tool's second request for confirmation was dropped, a later resume never returns."""

import asyncio

from google.adk import Runner, Workflow
from google.adk.agents import LlmAgent
from google.adk.events import RequestInput
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.adk.workflow import node
from google.genai import types


class Scripted(BaseLlm):
    model: str = "scripted"

    async def generate_content_async(self, llm_request, stream=False):
        has_called = any(part.function_call for it in llm_request.contents for part in it.parts)
        call = types.Part.from_function_call(name="refund", args={})
        yield LlmResponse(content=types.ModelContent("Refunded." if has_called else [call]))


def refund(tool_context):
    tool_context.request_confirmation(hint="Are you sure?")
    tool_context.actions.skip_summarization = True
    return {"status": "waiting"}


async def main():
    asks = [node(lambda: RequestInput(), name=name) for name in ("first", "second")]
    flow = Workflow(name="flow", edges=[("START", LlmAgent(name="agent", model=Scripted(), tools=[refund]), *asks)])
    runner = Runner(app_name="app", node=flow, session_service=InMemorySessionService(), auto_create_session=True)
    parts = "Go."
    while parts:
        async with asyncio.timeout(5):
            events = runner.run_async(user_id="u", session_id="s", new_message=types.UserContent(parts))
            calls = [
                call async for event in events if event.long_running_tool_ids for call in event.get_function_calls()
            ]
        responses = [types.FunctionResponse(id=it.id, name=it.name, response={"confirmed": True}) for it in calls]
        parts = [types.Part(function_response=response) for response in responses]
        print("asked", [call.name for call in calls])


asyncio.run(main())
