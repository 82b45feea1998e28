"""An adapter that only writes source. Campaigns run that source, and exports print it."""

import asyncio
import sys
import zlib
from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from inspect import isawaitable
from types import CodeType, ModuleType
from typing import Any

from loopcheck.contract.adapter import Adapter, Export, Session, engine_errors
from loopcheck.contract.messages import Answer, Outcome, Overlapped, Record
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import StepFailed
from loopcheck.kit.export import reads_ledger, script
from loopcheck.kit.hooks import Failure
from loopcheck.kit.ledger import record_from
from loopcheck.kit.scope import pending
from loopcheck.kit.session import AsyncSession
from loopcheck.one_core import on_one_core
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow


class ClientAdapter(Adapter):
    @abstractmethod
    def source(self, workflow: Workflow, options: Options, *, ledger: bool) -> str:
        """A module with the workflow and a class `Client`. Without `ledger`, nothing will ask for one."""

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        session = _ClientSession(self.source(workflow, options, ledger=True), probe)
        try:
            session.loop.run_until_complete(session.connect(saved))
        except BaseException:
            session.close()
            raise
        return session

    def export(self, reproduction: Reproduction) -> Export:
        source = self.source(reproduction.workflow, reproduction.options, ledger=reads_ledger(reproduction.claim))
        return Export(script(reproduction, source, f"{self.name} {self.version}"), ".py")


@lru_cache(maxsize=8)
def _compiled(source: str) -> CodeType:
    return compile(source, "<workflow>", "exec")


class _ClientSession(AsyncSession):
    def __init__(self, source: str, probe: Probe) -> None:
        self._code = _compiled(source)
        super().__init__()
        # Engines store the names of classes and import them again, so the same source gets the same module name.
        self._module = ModuleType(f"workflow_{zlib.crc32(source.encode()):08x}")
        vars(self._module).update(work=probe.task, Failure=Failure, StepFailed=StepFailed)
        self._probe = probe
        self._client: Any = None

    async def connect(self, saved: str | None) -> None:
        sys.modules[self._module.__name__] = self._module
        exec(self._code, vars(self._module))
        with engine_errors():
            self._client = self._module.Client()
        if saved is not None:
            await self._call("load", saved)
        if hasattr(self._client, "watch_writes"):
            await self._call("watch_writes", self._probe.write)

    async def _call(self, name: str, *arguments: object) -> Any:
        method = getattr(self._client, name)
        with on_one_core(), engine_errors():
            result = method(*arguments)
            return await result if isawaitable(result) else result

    async def astart(self, run: str) -> Outcome:
        return _outcome(await self._call("start", run))

    async def aresume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        return _outcome(await self._call("answer", run, _pairs(answers)))

    def recover(self, run: str) -> Outcome:
        return _outcome(self.loop.run_until_complete(self._call("recover", run)))

    def retry(self, run: str) -> Outcome:
        return self.recover(run)

    def amend(self, run: str, variable: str, value: object) -> Outcome:
        return _outcome(self.loop.run_until_complete(self._call("amend", run, variable, value)))

    def overlap(self, run: str, first: Sequence[Answer], second: Sequence[Answer]) -> Overlapped:
        # The first request blocks this session's loop while it is held, so the second needs its own.
        ends = self._probe.overlap(lambda: self.resume(run, first), lambda: asyncio.run(self.aresume(run, second)))
        return Overlapped(*ends, self.recover(run))

    def bookmark(self, run: str) -> str:
        bookmark: str = self.loop.run_until_complete(self._call("bookmark", run))
        return bookmark

    def resume_from(self, run: str, bookmark: str, answers: Sequence[Answer], fork: bool) -> Outcome:
        return _outcome(self.loop.run_until_complete(self._call("answer_at", run, bookmark, _pairs(answers))))

    async def asave(self) -> str:
        saved: str = await self._call("save")
        return saved

    async def arecord(self, run: str) -> Record | None:
        return record_from(await self._call("ledger", run))

    async def aclose(self) -> None:
        try:
            if hasattr(self._client, "close"):
                await self._call("close")
        finally:
            sys.modules.pop(self._module.__name__, None)


def _pairs(answers: Sequence[Answer]) -> list[tuple[str | None, object]]:
    return [(answer.id, answer.value) for answer in answers]


def _outcome(reply: dict[str, Any]) -> Outcome:
    asks = [pending(label, id_) for id_, label in reply["asks"]]
    return Outcome(reply["status"], asks, reply.get("replies", ()), reply.get("error"))
