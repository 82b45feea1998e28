"""The source of the client, which drives runs through a `Runner` as an application would."""

from string import Template
from typing import Final

from loopcheck.adapters.adk.asking import key_source
from loopcheck_strategies.agents import REJECT
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_MODULE: Final = Template("""
import asyncio
import json
import sqlite3
from collections.abc import Callable
from uuid import uuid4

from google.adk import Event, Runner, Workflow
from google.adk.agents import LlmAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.events import RequestInput
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.workflow import JoinNode, node
from google.genai import types

$key
$flow


class Client:
    def __init__(self):
        $sessions
        app = App(name="app", root_agent=flow$resumable)
        self.runner = Runner(app=app, session_service=self.sessions, auto_create_session=True)

    async def start(self, run):
        return await self.send(run, new_message=types.UserContent("Go."))

    async def answer(self, run, answers):
        calls, parts = await self.open_calls(run), []
        for id_, value in answers:
            # ADK parses a text as JSON if it can, so a text is sent as JSON.
            response = {"result": json.dumps(value) if isinstance(value, str) else value}$confirm
            response = types.FunctionResponse(id=id_, name=calls[id_].name, response=response)
            parts.append(types.Part(function_response=response))
        return await self.send(run, new_message=types.UserContent(parts))

    async def recover(self, run, **request):
        return await self.send(run, invocation_id=(await self.session(run)).events[0].invocation_id, **request)

    async def amend(self, run, variable, value):
        return await self.recover(run, state_delta={variable: value})

    async def send(self, run, **request):
        replies = []
        try:
            async for event in self.runner.run_async(user_id="user", session_id=run, **request):
                parts = event.content.parts if event.content else []
                replies += [part.text for part in parts if part.text$not_from_model]
        except (Failure, StepFailed) as failure:
            return {"status": "failed", "asks": [], "replies": replies, "error": str(failure)}
        asks = [(id_, $asked["payload"]) for id_, call in (await self.open_calls(run)).items()]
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
$storage""")
_CONFIRM: Final = f"""
            if calls[id_].name == "adk_request_confirmation":
                response = {{"confirmed": value != {REJECT!r}, "payload": value}}"""
_MEMORY: Final = "self.sessions = InMemorySessionService()"
# The memdb VFS shares a database between connections as a file does, but no commit waits for the disk.
_SQLITE: Final = """location = f"/{uuid4()}?vfs=memdb"
        self.database = sqlite3.connect(f"file:{location}", uri=True, check_same_thread=False)
        self.sessions = SqliteSessionService(f"sqlite:///{location}")"""
_SQLITE_METHODS: Final = """
    def save(self):
        return "\\n".join(self.database.iterdump())

    def load(self, saved):
        self.database.executescript(saved)

    def watch_writes(self, write):
        append = self.sessions.append_event
        self.sessions.append_event = lambda *args, **named: write() or append(*args, **named)

    def close(self):
        self.database.close()
"""


def client_source(flow: str, workflow: Workflow, options: Options) -> str:
    """The whole module. `flow` is source that defines the root workflow under that name."""
    in_sqlite = options["sessions"] == "sqlite"
    has_agent = any(step.kind == "agent" for step in workflow.steps())
    return _MODULE.substitute(
        confirm=_CONFIRM * has_agent,
        not_from_model=' not in (None, "Done.")' * has_agent,
        asked='call.args.get("toolConfirmation", call.args)' if has_agent else "call.args",
        key=key_source(options),
        flow=flow,
        sessions=_SQLITE if in_sqlite else _MEMORY,
        storage=_SQLITE_METHODS if in_sqlite else "",
        resumable=", resumability_config=ResumabilityConfig(is_resumable=True)" if options["resumable"] else "",
    )
