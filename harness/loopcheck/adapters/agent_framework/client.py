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
from agent_framework.observability import disable_instrumentation

disable_instrumentation()

$workflow

REFUSALS = "No pending requests", "unknown request ID", "do not correspond to any pending", "do not answer any"


class Client:
    def __init__(self):
        $storage
        self.workflows, self.sent = {}, {}

    async def start(self, run):
        self.workflows[run], self.sent[run] = build(run, self.storage), {}
        return await self.request(run, message={})

    async def answer(self, run, answers):
        responses = $responses
        $resume

    async def restore(self, run, **arguments):
        $rebuild
        latest = await self.storage.get_latest(workflow_name=run)
        return await self.request(run, checkpoint_id=latest.checkpoint_id, **arguments)

    async def request(self, run, **arguments):
        reply = {"status": "done", "asks": [], "replies": []}
        try:
            $events:
                if event.type == "intermediate":
                    reply["replies"].append(event.data["reply"])
                elif event.type == "status":
                    reply["status"] = "done" if event.state == "IDLE" else "paused"
        except Failure as failure:
            return reply | {"status": "failed", "error": str(failure)}
        except (ValueError, RuntimeError) as error:
            if not any(text in str(error) for text in REFUSALS):
                raise
            reply["status"] = "refused"
        if reply["status"] != "done":
            pending = (await self.storage.get_latest(workflow_name=run)).pending_request_info_events
            reply["asks"] = [(key, event.data["label"]) for key, event in pending.items()]
        return reply

    async def save(self):
        checkpoints = [it for run in self.sent for it in await self.storage.list_checkpoints(workflow_name=run)]
        return pickle.dumps([self.sent, checkpoints]).hex()

    async def load(self, saved):
        self.sent, checkpoints = pickle.loads(bytes.fromhex(saved))
        for checkpoint in checkpoints:
            await self.storage.save(checkpoint)

    async def ledger(self, run):
        return (await self.storage.get_latest(workflow_name=run)).state.get("ledger", [])
$close
""")
_IN_FILES: Final = """self.folder = tempfile.TemporaryDirectory()
        self.storage = FileCheckpointStorage(self.folder.name)"""
_REMOVE_FILES: Final = """
    def close(self):
        self.folder.cleanup()"""
_RESUME_LIVE: Final = """if run not in self.workflows:
            await self.restore(run)
        return await self.request(run, responses=responses)"""
_REBUILD: Final = "self.workflows[run] = build(run, self.storage)"
_EVENTS: Final = {
    "stream": "async for event in self.workflows[run].run(stream=True, **arguments)",
    "result": "for event in await self.workflows[run].run(include_status_events=True, **arguments)",
}


def client_source(workflow: str, options: Options) -> str:
    """The whole module, around the source of a `workflow` that defines `build(run, storage)`."""
    in_files, resuming = options["storage"] == "file", options["resuming"]
    return _MODULE.substitute(
        workflow=workflow,
        storage=_IN_FILES if in_files else "self.storage = InMemoryCheckpointStorage()",
        close=_REMOVE_FILES * in_files,
        responses="self.sent[run] = self.sent[run] | " * (options["style"] == "functional-resent") + "dict(answers)",
        resume=_RESUME_LIVE if resuming == "live" else "return await self.restore(run, responses=responses)",
        rebuild="if run not in self.workflows:\n            " * (resuming != "new-object") + _REBUILD,
        events=_EVENTS[str(options["events"])],
    )
