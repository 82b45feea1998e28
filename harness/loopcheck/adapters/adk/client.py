"""The source of the client, which drives runs through a `Runner` as an application would."""

from string import Template
from typing import Final

from loopcheck.adapters.adk.asking import key_source
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_MODULE: Final = Template('''
import asyncio
import json
import sqlite3
from contextlib import closing
from tempfile import TemporaryDirectory
from uuid import uuid4

from google.adk import Event, Runner, Workflow
from google.adk.apps import App, ResumabilityConfig
from google.adk.events import RequestInput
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
        parts = []
        for id_, value in answers:
            result = json.dumps(value) if isinstance(value, str) else value  # ADK reads a text as JSON if it can.
            response = types.FunctionResponse(id=id_, name="adk_request_input", response={"result": result})
            parts.append(types.Part(function_response=response))
        return await self.send(run, new_message=types.UserContent(parts))

    async def send(self, run, **request):
        replies = []
        try:
            async for event in self.runner.run_async(user_id="user", session_id=run, **request):
                replies += [part.text for part in (event.content.parts if event.content else []) if part.text]
        except Failure as failure:
            return {"status": "failed", "asks": [], "replies": replies, "error": str(failure)}
        asks = {}
        for event in (await self.session(run)).events:
            asks |= {call.id: call.args["payload"] for call in event.get_function_calls()}
            for response in event.get_function_responses():
                asks.pop(response.id, None)
        return {"status": "paused" if asks else "done", "asks": list(asks.items()), "replies": replies}

    async def session(self, run):
        return await self.sessions.get_session(app_name="app", user_id="user", session_id=run)

    async def ledger(self, run):
        return [row for name, row in (await self.session(run)).state.items() if name.startswith("row-")]
$storage''')
_MEMORY: Final = "self.sessions = InMemorySessionService()"
_SQLITE: Final = """self.folder = TemporaryDirectory()
        self.file = f"{self.folder.name}/sessions.db"
        self.sessions = SqliteSessionService(self.file)"""
_SQLITE_METHODS: Final = """
    def save(self):
        with closing(sqlite3.connect(self.file)) as database:
            return "\\n".join(database.iterdump())

    def load(self, saved):
        with closing(sqlite3.connect(self.file)) as database:
            database.executescript(saved)

    def close(self):
        self.folder.cleanup()
"""


def client_source(flow: str, workflow: Workflow, options: Options) -> str:
    """The whole module. `flow` is source that defines the root workflow under that name."""
    in_sqlite = options["sessions"] == "sqlite"
    return _MODULE.substitute(
        key=key_source(options),
        flow=flow,
        sessions=_SQLITE if in_sqlite else _MEMORY,
        storage=_SQLITE_METHODS if in_sqlite else "",
        resumable=", resumability_config=ResumabilityConfig(is_resumable=True)" if options["resumable"] else "",
    )
