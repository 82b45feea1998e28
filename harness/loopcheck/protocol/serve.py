"""The engine's side of the protocol, for any Python adapter."""

import os
import sys
import threading
import traceback
from functools import cache, partial
from typing import BinaryIO, Final, assert_never

from pydantic import ValidationError
from pydantic_core import to_json

from loopcheck.contract.adapter import Adapter, Session
from loopcheck.contract.messages import Outcome
from loopcheck.contract.probe import Point, Probe, TaskRun
from loopcheck.errors import AdapterError, EngineCrash, ProcessDied, StepFailed, UsageError
from loopcheck.protocol import messages as wire
from loopcheck.protocol.quoting import explain
from loopcheck.protocol.reproduction import unflatten
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Workflow

_KEPT_WORKFLOWS: Final = 4


@cache
def reserve_streams() -> tuple[BinaryIO, BinaryIO]:
    """Take stdin and stdout for the protocol, and send all other output to stderr, that of C code and children too.

    Call it before importing an engine, which may print as it loads.
    """
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def serve(adapter: Adapter) -> None:
    """Answer requests on stdin until it ends."""
    server = _Server(adapter, *reserve_streams())
    try:
        server.run()
    finally:
        server.close_session()


class _Server:
    def __init__(self, adapter: Adapter, requests: BinaryIO, replies: BinaryIO) -> None:
        self._adapter = adapter
        self._requests = requests
        self._replies = replies
        self._session: Session | None = None
        self._opened = 0
        self._workflows: dict[bytes, Workflow] = {}
        self._probe = self._new_probe()
        # Tasks may run in any thread. Each line is sent, and its answer read, under this lock.
        self._turn = threading.Lock()

    def run(self) -> None:
        line = self._requests.readline()
        while line:
            reply = self._reply_to(line)
            with self._turn:
                line = self._exchange(reply)

    def close_session(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def _send(self, line: bytes) -> None:
        self._replies.write(line + b"\n")
        self._replies.flush()

    def _exchange(self, line: bytes) -> bytes:
        self._send(line)
        return self._requests.readline()

    def _reply_to(self, line: bytes) -> bytes:
        try:
            return wire.FROM_ENGINE.dump_json(self._handle(_parse(line)), warnings=False)
        except (EngineCrash, ProcessDied) as crash:
            failure = wire.Failure("crash", str(crash))
        except UsageError as error:
            failure = wire.Failure("error", str(error))
        except Exception:
            failure = wire.Failure(
                "error", f"the {self._adapter.name} adapter failed:\n{traceback.format_exc().rstrip()}"
            )
        failure.message = failure.message.encode(errors="backslashreplace").decode()
        return wire.FROM_ENGINE.dump_json(failure)

    def _handle(self, request: wire.ToEngine) -> wire.FromEngine:
        match request:
            case wire.Hello():
                return _introduce(self._adapter)
            case wire.Open():
                self.close_session()
                self._opened += 1
                self._probe = self._new_probe()
                self._session = self._adapter.open(
                    self._known(request.workflow), self._probe, request.options, request.saved
                )
                return wire.Ok()
            case wire.Close():
                self.close_session()
                return wire.Ok()
            case wire.WriteExport():
                return wire.ExportReply(*self._adapter.export(unflatten(request.reproduction)))
            case wire.Output() | wire.Strike():
                raise AdapterError(f"an {request.type!r} arrived, but no task is waiting for one")
        if not self._session:
            raise AdapterError(f"a {request.type!r} arrived before an 'open'")
        return self._handle_in(self._session, request)

    def _handle_in(
        self,
        session: Session,
        request: wire.RunRequest | wire.Overlap | wire.Bookmark | wire.Save | wire.ReadRecord | wire.ReadViews,
    ) -> wire.FromEngine:
        if isinstance(request, wire.Save):
            return wire.Saved(session.save())
        if isinstance(request, wire.Bookmark):
            return wire.Saved(session.bookmark(request.run))
        if isinstance(request, wire.ReadViews):
            return wire.ViewsReply(list(session.views(request.run)))
        if isinstance(request, wire.ReadRecord):
            record = session.record(request.run)
            return (
                wire.RecordReply(record.entries, record.totals, record.counters, record.values)
                if record
                else wire.RecordReply(kept=False)
            )
        self._probe.seconds = request.clock
        if isinstance(request, wire.Overlap):
            ends = session.overlap(request.run, request.first, request.second)
            return wire.OverlappedReply(ends.first, ends.second, ends.after)
        outcome = _outcome(session, request)
        return wire.OutcomeReply(outcome.status, outcome.pending, outcome.replies, outcome.error)

    def _known(self, workflow: Workflow) -> Workflow:
        """The same object for each cold resume, as in process, so that adapters need not compile it again."""
        # By its text, since `==` takes 0 for false.
        known = self._workflows.setdefault(to_json(workflow), workflow)
        if len(self._workflows) > _KEPT_WORKFLOWS:
            del self._workflows[next(iter(self._workflows))]
        return known

    def _new_probe(self) -> Probe:
        return Probe(partial(self._report, self._opened), self._announce_wait, partial(self._reach, self._opened))

    def _announce_wait(self, seconds: float) -> None:
        if seconds > 0:
            with self._turn:
                self._send(wire.FROM_ENGINE.dump_json(wire.Wait(seconds)))

    def _report(self, opened: int, task: TaskRun) -> tuple[Json, float]:
        report = wire.TaskReport(task.step, [wire.to_read(seen) for seen in task.saw], list(task.lane))
        return self._await_output(opened, report), 0.0

    def _reach(self, opened: int, point: Point, step: str) -> None:
        """A task's own report says that it was reached. Other points cost a round trip, so only if they can matter."""
        if (
            point != "task"
            and ("crash" if point == "write" else "continue-condition") in self._adapter.capabilities.features
        ):
            self._await_output(opened, wire.Reached(point, step))

    def _await_output(self, opened: int, report: wire.TaskReport | wire.Reached) -> Json:
        who = report.step or "a write"
        with self._turn:
            if opened != self._opened:
                raise AdapterError(f"{who} ran after its session was closed")
            output = _parse(self._exchange(wire.FROM_ENGINE.dump_json(report)))
            if isinstance(output, wire.Strike):
                raise (ProcessDied if output.type == "died" else StepFailed)(output.message)
            if not isinstance(output, wire.Output):
                raise AdapterError(f"{who} was waiting for its 'output', but a {output.type!r} arrived")
            self._probe.seconds = output.clock
        return output.value


def _outcome(session: Session, request: wire.RunRequest) -> Outcome:
    match request:
        case wire.Start():
            return session.start(request.run)
        case wire.Resume():
            return session.resume(request.run, request.answers)
        case wire.GoOn():
            return session.recover(request.run) if request.type == "recover" else session.retry(request.run)
        case wire.ResumeFrom():
            return session.resume_from(request.run, request.bookmark, request.answers, request.fork)
        case wire.Amend():
            return session.amend(request.run, request.variable, request.value)
        case _:
            assert_never(request)


def _parse(line: bytes) -> wire.ToEngine:
    try:
        return wire.TO_ENGINE.validate_json(line)
    except ValidationError as error:
        raise AdapterError(explain(line, error)) from None


def _introduce(adapter: Adapter) -> wire.Engine:
    return wire.Engine(
        wire.PROTOCOL,
        adapter.name,
        adapter.version,
        adapter.capabilities,
        adapter.concurrency,
        adapter.fixed_outputs,
        exports=type(adapter).export is not Adapter.export,
        isolated=adapter.isolated,
    )
