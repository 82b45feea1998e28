"""adk 2.17.1: The run should have waited for the answer to ask2, but the run went on to task1."""

import asyncio
import json
from collections.abc import Callable
from uuid import uuid4

from google.adk import Event, Runner, Workflow
from google.adk.agents import LlmAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.adk.workflow import JoinNode, node
from google.genai import types


class Scripted(BaseLlm):
    model: str = "scripted"
    script: Callable

    async def generate_content_async(self, llm_request, stream=False):
        """The script knows only what the request holds, as a real model does."""
        contents = llm_request.contents
        turn = sum(any(part.function_call for part in it.parts) for it in contents)
        responses = [part.function_response for it in contents for part in it.parts if part.function_response]
        results = {it.id.partition("-")[0]: it.response.get("outputs") for it in responses}
        place = json.loads(contents[0].parts[0].text)[1:]
        yield LlmResponse(content=types.ModelContent(self.script(turn, results, place)))


def lane(place):
    return [part for part in place if isinstance(part, str)]


def calling(tool, steps, place):
    call = types.FunctionCall(id=f"{steps[0]}-{uuid4()}", name=tool, args={"steps": steps, "place": place})
    return types.Part(function_call=call)


def answers_so_far(tool_context):
    """A tool gets only the latest confirmation, so the earlier ones wait in the session's state."""
    name = f"answers-{tool_context.function_call_id}"
    if tool_context.tool_confirmation:
        tool_context.state[name] = [*tool_context.state.get(name, []), tool_context.tool_confirmation.payload]
    return list(tool_context.state.get(name, []))


def confirm(tool_context, label):
    tool_context.request_confirmation(hint="Answer.", payload=label)
    tool_context.actions.skip_summarization = True  # As with require_confirmation, the model is not called meanwhile.
    return {"status": "waiting"}


def tool_1(steps: list, place: list, tool_context):
    outputs = answers_so_far(tool_context)
    if len(outputs) == 0:
        return confirm(tool_context, [steps[0], *place])
    return {"outputs": outputs}


def agent1_script(turn, results, place):
    if turn == 0:
        return [calling("tool_1", ["ask1"], place), calling("tool_1", ["ask2"], place)]
    return "Done."


agent1_agent = LlmAgent(name="agent1_agent", model=Scripted(script=agent1_script), tools=[tool_1])


@node
def start(ctx, node_input):
    scope = dict()
    return Event(output=scope)


@node
def agent1(ctx, node_input):
    scope = dict(node_input)
    return Event(output=scope)


@node
def agent1_request(ctx, node_input):
    scope = dict(node_input)
    return json.dumps(["agent1"])


agent1_all = JoinNode(name="agent1_all")


@node
def agent1_done(ctx, node_input):
    scope = dict(node_input["agent1"])
    return Event(output=scope)


@node
def task1(ctx, node_input):
    scope = dict(node_input)
    scope["task1"] = work("task1", [])
    return Event(output=scope)


@node
def end(ctx, node_input):
    scope = dict(node_input)
    return Event(output=scope)


flow = Workflow(
    name="flow",
    edges=[
        ("START", start),
        (start, agent1),
        (agent1, agent1_all),
        (agent1, agent1_request, agent1_agent, agent1_all, agent1_done),
        (agent1_done, task1),
        (task1, end),
    ],
)


class Client:
    def __init__(self):
        self.sessions = InMemorySessionService()
        app = App(name="app", root_agent=flow, resumability_config=ResumabilityConfig(is_resumable=True))
        self.runner = Runner(app=app, session_service=self.sessions, auto_create_session=True)

    async def start(self, run):
        return await self.send(run, new_message=types.UserContent("Go."))

    async def answer(self, run, answers):
        calls, parts = await self.open_calls(run), []
        for id_, value in answers:
            # ADK parses a text as JSON if it can, so a text is sent as JSON.
            response = {"result": json.dumps(value) if isinstance(value, str) else value}
            if calls[id_].name == "adk_request_confirmation":
                response = {"confirmed": value != "reject", "payload": value}
            response = types.FunctionResponse(id=id_, name=calls[id_].name, response=response)
            parts.append(types.Part(function_response=response))
        return await self.send(run, new_message=types.UserContent(parts))

    async def send(self, run, **request):
        replies = []
        try:
            async for event in self.runner.run_async(user_id="user", session_id=run, **request):
                parts = event.content.parts if event.content else []
                replies += [part.text for part in parts if part.text not in (None, "Done.")]
        except (Failure, StepFailed) as failure:
            return {"status": "failed", "asks": [], "replies": replies, "error": str(failure)}
        asks = [
            (id_, call.args.get("toolConfirmation", call.args)["payload"])
            for id_, call in (await self.open_calls(run)).items()
        ]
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
    await client.answer("run1", [(id_of(["ask1"], reply0), "ask1#1")])
    tasks = [task for task, _ in ran]
    assert tasks == [], tasks


asyncio.run(main())
