"""`--exec COMMAND`: an engine in any language, behind the protocol of docs/protocol.md."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final

from loopcheck.adapter import Adapter, Answer, Export, Outcome, Record, Session
from loopcheck.errors import AdapterError, EngineCrash
from loopcheck.probe import Probe
from loopcheck.protocol import messages as wire
from loopcheck.protocol.client import Client
from loopcheck.protocol.reproduction import flatten
from loopcheck.reproduction import Reproduction
from loopcheck_strategies.case import Options
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Workflow

COLD_PROCESS: Final = "cold_process"
# Repeats are weights. Starting a process costs as much as a hundred cases, so "new" is rare.
_COLD_PROCESSES: Final = (*("same", "other") * 50, "new")
_MAX_CONCURRENCY: Final = 4
_CLOSE_SECONDS: Final = 5
_EXPORT_SECONDS: Final = 60


class ProcessAdapter(Adapter):
    """Runs a shell command. Each process holds one session at a time, and is kept for the next."""

    def __init__(self, command: str) -> None:
        self._pool = _Pool(command)
        client = self._pool.take()
        self._engine = engine = client.greet()
        self._pool.give_back(client)
        self.name, self.version, self.fixed_outputs = engine.name, engine.version, engine.fixed_outputs
        self.concurrency = min(engine.concurrency, _MAX_CONCURRENCY)
        self.capabilities = engine.capabilities
        if "cold" in engine.capabilities.features:
            options = {**engine.capabilities.options, COLD_PROCESS: _COLD_PROCESSES}
            self.capabilities = replace(engine.capabilities, options=options)

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        if saved is None:
            client = self._pool.take()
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
        client = self._pool.take()
        try:
            reply = client.request(wire.WriteExport(flatten(reproduction)), wire.ExportReply, _EXPORT_SECONDS)
        except EngineCrash as crash:
            raise AdapterError(f"the {self.name} adapter failed to export. {crash}") from None
        finally:
            self._pool.give_back(client)
        return Export(reply.text, reply.suffix)

    def close(self) -> None:
        self._pool.close()


class _Pool:
    """The command's processes. One that has died is replaced when the next is needed."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._idle: list[Client] = []
        self._busy: set[Client] = set()
        self._lock = threading.RLock()

    def take(self) -> Client:
        with self._lock:
            client = self._claim(self._idle)
        return self._greeted(client)

    def take_for_cold_resume(self, probe: Probe, where: Json) -> Client:
        """A case keeps its probe, so the probe tells which processes have seen the case."""
        with self._lock:
            seen = [client for client in self._idle if client.probe is probe]
            if where == "new":
                for client in seen:
                    self._idle.remove(client)
                    client.child.finish()
                client = self._claim([])
            elif where == "other":
                saver = seen[-1:]
                client = self._claim([client for client in self._idle if client not in saver])
            else:
                client = self._claim(seen or self._idle)
        return self._greeted(client)

    def give_back(self, client: Client) -> None:
        if client.waiting:
            client.child.kill()
        with self._lock:
            self._busy.discard(client)
            if not client.waiting:
                self._idle.append(client)

    def close(self) -> None:
        with self._lock:
            while self._busy:
                self._busy.pop().child.kill()
            while self._idle:
                self._idle.pop().child.finish()

    def _claim(self, candidates: list[Client]) -> Client:
        """The most recently used candidate that is still alive, or else a new process."""
        for client in candidates[::-1]:
            self._idle.remove(client)
            if client.child.alive:
                break
            client.child.kill()
        else:
            client = Client(self._command)
        self._busy.add(client)
        return client

    def _greeted(self, client: Client) -> Client:
        try:
            client.greet()
        except BaseException:
            client.child.kill()
            self.give_back(client)
            raise
        return client


class _ProcessSession(Session):
    def __init__(self, pool: _Pool, client: Client, probe: Probe) -> None:
        self._pool = pool
        self._client = client
        self._probe = probe

    def start(self, run: str) -> Outcome:
        return self._outcome(wire.Start(run, self._probe.seconds))

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        return self._outcome(wire.Resume(run, list(answers), self._probe.seconds))

    def save(self) -> str:
        return self._client.request(wire.Save(), wire.Saved).text

    def record(self, run: str) -> Record | None:
        reply = self._client.request(wire.ReadRecord(run), wire.RecordReply)
        return Record(reply.entries, reply.totals, reply.counters) if reply.kept else None

    def close(self) -> None:
        try:
            if not self._client.waiting:
                # The case is over, so a failure here only costs the process.
                with suppress(EngineCrash):
                    self._client.request(wire.Close(), wire.Ok, _CLOSE_SECONDS)
        finally:
            self._pool.give_back(self._client)

    def _outcome(self, request: wire.Start | wire.Resume) -> Outcome:
        reply = self._client.request(request, wire.OutcomeReply)
        return Outcome(reply.status, reply.pending, reply.replies, reply.error)
