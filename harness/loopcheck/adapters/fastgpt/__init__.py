"""The adapter of a FastGPT deployment, over HTTP. docs/engines/fastgpt.md is its manual."""

import os
import threading
from collections.abc import Sequence

from loopcheck.adapters.fastgpt.client import Client
from loopcheck.adapters.fastgpt.conversation import Conversation
from loopcheck.adapters.fastgpt.detail import read_detail
from loopcheck.adapters.fastgpt.host import HostApp
from loopcheck.adapters.fastgpt.retries import Patience
from loopcheck.adapters.fastgpt.stream import Reply
from loopcheck.adapters.fastgpt_format import capabilities
from loopcheck.adapters.fastgpt_format.editor import importable
from loopcheck.adapters.fastgpt_format.export import export_workflow
from loopcheck.adapters.fastgpt_format.messages import lane_in, message
from loopcheck.adapters.fastgpt_format.nodes import Document
from loopcheck.adapters.fastgpt_format.recipe import RecipeCompiler, task_run
from loopcheck.contract.adapter import Adapter, Export, Session
from loopcheck.contract.messages import Answer, Outcome, Pending, Record
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import EngineCrash, UsageError
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Task, Workflow


class FastGPTAdapter(Adapter):
    name = "fastgpt"
    fixed_outputs = True
    capabilities = Capabilities(
        capabilities.FEATURES,
        # A parallelRun task fails when it reaches an ask.
        never_inside={**capabilities.NEVER_INSIDE, "concurrent": frozenset({"ask", "select"})},
        options=capabilities.OPTIONS,
        recorded=capabilities.RECORDED,
        # A loop ends at 100 iterations, and a request at 500 nodes, of which a row can take five.
        limits={"iterations": 100, "rows": 100},
        notes=(
            "The server restores every run from its database, so each resume is a cold one.",
            "Child apps are not tested, because the preview route cannot take them.",
        ),
    )

    def __init__(self, url: str | None = None) -> None:
        """The address is `url` or FASTGPT_URL. The token is FASTGPT_TOKEN."""
        url = url or os.environ.get("FASTGPT_URL", "")
        if not url.strip():
            raise UsageError("the fastgpt engine needs your deployment's address: pass --url or set FASTGPT_URL")
        self._client = Client(url, os.environ.get("FASTGPT_TOKEN", ""))
        self._lock = threading.Lock()
        self._host: HostApp | None = None

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        with self._lock:
            self._host = self._host or HostApp(self._client)
            return _FastGPTSession(self._host, workflow, probe, options)

    def export(self, reproduction: Reproduction) -> Export:
        return export_workflow(reproduction)

    def close(self) -> None:
        with self._lock:
            host, self._host = self._host, None
        if host:
            host.remove()
        self._client.disconnect()


class _FastGPTSession(Session):
    def __init__(self, host: HostApp, workflow: Workflow, probe: Probe, options: Options) -> None:
        self._host = host
        self._probe = probe
        self._compiled = RecipeCompiler(workflow, back_edges=capabilities.wants_back_edges(options)).compile()
        self._document = importable(self._compiled.document)
        self._tasks = {step.id: step for step in workflow.steps() if isinstance(step, Task)}
        self._runs: dict[str, Conversation] = {}

    def start(self, run: str) -> Outcome:
        self._runs[run] = Conversation(self._host, self._document, Patience(self._probe.wait, self._probe.grant))
        # Any other text would be sent to the deployment's title model.
        return self._say(run, "")

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        (answer,) = answers
        return self._say(run, message(answer.value, select=answer.step in self._compiled.selects))

    def record(self, run: str) -> Record:
        return read_detail(self._runs[run].detail(), self._compiled.attempts)

    def close(self) -> None:
        for conversation in self._runs.values():
            conversation.end()

    def _say(self, run: str, text: str) -> Outcome:
        reply = self._runs[run].say(text)
        for row in reply.rows:
            if task := self._tasks.get(row["nodeId"]):
                self._report(task, row)
        return outcome_of(reply)

    def _report(self, task: Task, row: Document) -> None:
        try:
            run = task_run(task, row["updateVarResult"])
        except (LookupError, TypeError, ValueError):
            raise EngineCrash(f"BadRow: the row of {task.id} lacks the values that it read: {str(row)[:200]}") from None
        self._probe.task(run.step, run.saw, run.lane)


def outcome_of(reply: Reply) -> Outcome:
    if reply.ask:
        return Outcome("paused", [Pending(reply.ask["node"], lane=lane_in(reply.ask["description"]))], reply.texts)
    for row in reply.rows:
        error = row.get("error") or row.get("errorText")
        if error and not row.get("parentId") and not row.get("errorCaptured"):
            return Outcome("failed", (), reply.texts, str(error))
    return Outcome("done", (), reply.texts)
