"""`--exec COMMAND`: an engine in any language, behind the protocol of docs/protocol.md."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

from loopcheck.contract.adapter import COLD_PROCESS, Adapter, Export, Session
from loopcheck.contract.messages import Answer, Outcome, Overlapped, Record, View
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import AdapterError, EngineCrash
from loopcheck.protocol import messages as wire
from loopcheck.protocol.client import Client
from loopcheck.protocol.pool import Pool
from loopcheck.protocol.reproduction import LATER_FIELDS, flatten
from loopcheck_strategies.case import Options
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Workflow

# Repeats are weights. Starting a process costs as much as hundreds of cases, so "new" is rare.
_COLD_PROCESSES: Final = (*("same", "other") * 100, "new")
_MAX_CONCURRENCY: Final = 4
_CLOSE_SECONDS: Final = 5
_EXPORT_SECONDS: Final = 60


class ProcessAdapter(Adapter):
    """Runs a shell command. Each process holds one session at a time, and is kept for the next."""

    def __init__(self, command: str) -> None:
        self._pool = Pool(command)
        client = self._pool.take()
        self._engine = engine = client.greet()
        self._pool.give_back(client)
        self.name, self.version, self.fixed_outputs = engine.name, engine.version, engine.fixed_outputs
        self.concurrency, self.isolated = min(engine.concurrency, _MAX_CONCURRENCY), engine.isolated
        self.capabilities = engine.capabilities
        if "cold" in engine.capabilities.features:
            options = {**engine.capabilities.options, COLD_PROCESS: _COLD_PROCESSES}
            self.capabilities = replace(engine.capabilities, options=options)

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        if saved is None:
            client = self._pool.take(probe)
        else:
            client = self._pool.take_for_cold_resume(probe, options.get(COLD_PROCESS, "same"))
        if COLD_PROCESS not in self._engine.capabilities.options:
            options = {name: value for name, value in options.items() if name != COLD_PROCESS}
        client.probe = probe
        session = _ProcessSession(self._pool, client, probe)
        try:
            client.request(wire.Open(workflow, options, saved), wire.Ok)
        except BaseException:
            session.close()
            raise
        return session

    def export(self, reproduction: Reproduction) -> Export:
        if not self._engine.exports:
            return super().export(reproduction)
        request = wire.WriteExport(flatten(reproduction))
        # A program that gives no record values may not know of them.
        plain = {run: {"values"} for run, record in reproduction.records.items() if not record.values}
        try:
            return self._export(request, {"reproduction": {"records": plain}})
        except AdapterError as error:
            if not any(name in str(error) for name in LATER_FIELDS):
                raise
        return self._export(request, {"reproduction": {"records": plain, **dict.fromkeys(LATER_FIELDS, True)}})

    def _export(self, request: wire.WriteExport, without: dict[str, Any]) -> Export:
        client = self._pool.take()
        try:
            reply = client.request(request, wire.ExportReply, _EXPORT_SECONDS, without)
        except EngineCrash as crash:
            raise AdapterError(f"the {self.name} adapter failed to export. {crash}") from None
        finally:
            self._pool.give_back(client)
        return Export(reply.text, reply.suffix)

    def close(self) -> None:
        self._pool.close()


class _ProcessSession(Session):
    def __init__(self, pool: Pool, client: Client, probe: Probe) -> None:
        self._pool = pool
        self._client = client
        self._probe = probe

    def start(self, run: str) -> Outcome:
        return self._outcome(wire.Start(run, self._probe.seconds))

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        return self._outcome(wire.Resume(run, list(answers), self._probe.seconds))

    def recover(self, run: str) -> Outcome:
        return self._outcome(wire.GoOn("recover", run, self._probe.seconds))

    def retry(self, run: str) -> Outcome:
        return self._outcome(wire.GoOn("retry", run, self._probe.seconds))

    def overlap(self, run: str, first: Sequence[Answer], second: Sequence[Answer]) -> Overlapped:
        request = wire.Overlap(run, list(first), list(second), self._probe.seconds)
        return self._client.request(request, wire.OverlappedReply)

    def bookmark(self, run: str) -> str:
        return self._client.request(wire.Bookmark(run), wire.Saved).text

    def resume_from(self, run: str, bookmark: str, answers: Sequence[Answer], fork: bool) -> Outcome:
        return self._outcome(wire.ResumeFrom(run, bookmark, list(answers), fork, self._probe.seconds))

    def amend(self, run: str, variable: str, value: Json) -> Outcome:
        return self._outcome(wire.Amend(run, variable, value, self._probe.seconds))

    def save(self) -> str:
        return self._client.request(wire.Save(), wire.Saved).text

    def record(self, run: str) -> Record | None:
        reply = self._client.request(wire.ReadRecord(run), wire.RecordReply)
        return Record(reply.entries, reply.totals, reply.counters, reply.values) if reply.kept else None

    def views(self, run: str) -> Sequence[View]:
        return self._client.request(wire.ReadViews(run), wire.ViewsReply).views

    def close(self) -> None:
        try:
            if not self._client.waiting:
                # The case is over, so a failure here only costs the process.
                with suppress(EngineCrash):
                    self._client.request(wire.Close(), wire.Ok, _CLOSE_SECONDS)
        finally:
            self._pool.give_back(self._client)

    def _outcome(self, request: wire.RunRequest) -> Outcome:
        reply = self._client.request(request, wire.OutcomeReply)
        return Outcome(reply.status, reply.pending, reply.replies, reply.error)
