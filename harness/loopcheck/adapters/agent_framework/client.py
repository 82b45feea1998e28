"""The source of the client, which drives runs through `run()` and their checkpoints as an application would."""

from string import Template
from typing import Final

from loopcheck_strategies.case import Options

_MODULE: Final = Template("""
import asyncio
import json
import pickle
import tempfile

from agent_framework import Case, Default, Executor, WorkflowBuilder, WorkflowContext, WorkflowEvent, WorkflowExecutor
from agent_framework import FileCheckpointStorage, InMemoryCheckpointStorage
from agent_framework import SubWorkflowRequestMessage, SubWorkflowResponseMessage
from agent_framework import get_run_context, handler, response_handler, step
from agent_framework import workflow as functional_workflow
from agent_framework import Agent, AgentExecutor, AgentExecutorRequest, AgentExecutorResponse, BaseChatClient, Content
from agent_framework import ChatResponse, ChatResponseUpdate, FunctionInvocationLayer, FunctionTool, Message
from agent_framework import ResponseStream, WorkflowException
from agent_framework.observability import disable_instrumentation

disable_instrumentation()

$workflow

REFUSALS = "No pending requests", "unknown request ID", "do not correspond", "do not answer", "already running"


class Client:
    def __init__(self):
        $storage
        self.workflows, self.sent, self.bookmarks = {}, {}, []

    async def start(self, run):
        self.workflows[run], self.sent[run] = build(run, self.storage), {}
        return await self.request(run, message={})

    async def answer(self, run, answers):
        $resume

    async def answer_at(self, run, checkpoint_id, answers):
        return await self.restore(run, checkpoint_id, responses=await self.responses(run, checkpoint_id, answers))

    async def recover(self, run):
        return await self.restore(run, (await self.latest(run)).checkpoint_id)

    async def responses(self, run, checkpoint_id, answers):
        $responses

    async def restore(self, run, checkpoint_id, **arguments):
        $rebuild
        return await self.request(run, checkpoint_id=checkpoint_id, **arguments)

    async def request(self, run, **arguments):
        reply = {"status": "done", "asks": [], "replies": []}
        try:
            $events:
                if event.type == "intermediate" and isinstance(event.data, dict):
                    reply["replies"].append(event.data["reply"])
                elif event.type == "status":
                    reply["status"] = "done" if event.state == "IDLE" else "paused"
        except (Failure, StepFailed) as failure:
            return reply | {"status": "failed", "error": str(failure)}
        except (ValueError, RuntimeError, WorkflowException) as error:
            if not any(text in str(error) for text in REFUSALS):
                raise
            reply["status"] = "refused"
        if reply["status"] != "done":
            pending = (await self.latest(run)).pending_request_info_events
            reply["asks"] = [(key, $label) for key, event in pending.items()]
        return reply

    async def latest(self, run):
        latest = await self.storage.get_latest(workflow_name=run)
        for old in await self.storage.list_checkpoint_ids(workflow_name=run):
            if old != latest.checkpoint_id and old not in self.bookmarks:
                await self.storage.delete(old)
        return latest

    async def bookmark(self, run):
        self.bookmarks.append((await self.latest(run)).checkpoint_id)
        return self.bookmarks[-1]

    def watch_writes(self, write):
        save = self.storage.save

        async def watched(checkpoint):
            write()
            return await save(checkpoint)

        self.storage.save = watched

    async def save(self):
        checkpoints = [it for run in self.sent for it in await self.storage.list_checkpoints(workflow_name=run)]
        return pickle.dumps([self.sent, self.bookmarks, checkpoints]).hex()

    async def load(self, saved):
        self.sent, self.bookmarks, checkpoints = pickle.loads(bytes.fromhex(saved))
        for checkpoint in checkpoints:
            await self.storage.save(checkpoint)

    async def ledger(self, run):
        return (await self.latest(run)).state.get("ledger", [])
$close
""")
_IN_FILES: Final = """self.folder = tempfile.TemporaryDirectory()
        self.storage = FileCheckpointStorage(self.folder.name)"""
_REMOVE_FILES: Final = """
    def close(self):
        self.folder.cleanup()"""
_RESUME_LIVE: Final = """restored = {"replies": []} if run in self.workflows else await self.recover(run)
        responses = await self.responses(run, (await self.latest(run)).checkpoint_id, answers)
        reply = await self.request(run, responses=responses)
        return reply | {"replies": restored["replies"] + reply["replies"]}"""
_RESUME_STORED: Final = "return await self.answer_at(run, (await self.latest(run)).checkpoint_id, answers)"
_ALL_SO_FAR: Final = """self.sent[run] = self.sent[run] | dict(answers)
        return self.sent[run]"""
_FOR_AGENTS: Final = """pending = (await self.storage.load(checkpoint_id)).pending_request_info_events
        return {key: response_to(pending.get(key), value) for key, value in answers}"""
_REBUILD: Final = "self.workflows[run] = build(run, self.storage)"
_EVENTS: Final = {
    "stream": "async for event in self.workflows[run].run(stream=True, **arguments)",
    "result": "for event in await self.workflows[run].run(include_status_events=True, **arguments)",
}


def client_source(workflow: str, options: Options, *, agents: bool) -> str:
    """The whole module, around the source of a `workflow` that defines `build(run, storage)`."""
    in_files, resuming = options["storage"] == "file", options["resuming"]
    resent = options["style"] == "functional-resent"
    return _MODULE.substitute(
        workflow=workflow,
        storage=_IN_FILES if in_files else "self.storage = InMemoryCheckpointStorage()",
        close=_REMOVE_FILES * in_files,
        responses=_FOR_AGENTS if agents else _ALL_SO_FAR if resent else "return dict(answers)",
        label="label_of(event.data)" if agents else 'event.data["label"]',
        resume=_RESUME_LIVE if resuming == "live" else _RESUME_STORED,
        rebuild="if run not in self.workflows:\n            " * (resuming != "new-object") + _REBUILD,
        events=_EVENTS[str(options["events"])],
    )
