"""The harness's side of the protocol: requests to one engine process, and their replies."""

import json
import math
import time
from contextlib import suppress
from typing import Final, TypeAlias, TypeVar

from pydantic import ValidationError

from loopcheck.contract.probe import Probe
from loopcheck.errors import AdapterError, EngineCrash, ProcessDied, StepFailed
from loopcheck.protocol import messages as wire
from loopcheck.protocol.child import Child
from loopcheck.protocol.quoting import explain, quote
from loopcheck.redaction import redacted_command

HELLO_SECONDS = 60.0

_Fields: TypeAlias = dict[str, set[str]] | None
_Reply = TypeVar("_Reply", bound=wire.FromEngine)
_GUIDE: Final = "docs/protocol.md describes the protocol."


class Client:
    def __init__(self, command: str) -> None:
        self.child = Child(command)
        self.probe: Probe | None = None
        """Where task reports go: the probe of the latest session."""
        self.waiting = False
        """True while a request has had no reply."""
        self._command = redacted_command(command)
        self._engine: wire.Engine | None = None

    @property
    def greeted(self) -> bool:
        return self._engine is not None

    def greet(self) -> wire.Engine:
        """Say hello, once. A process that cannot even do that is a broken adapter, not a finding."""
        if not self._engine:
            try:
                self._engine = self.request(wire.Hello(wire.PROTOCOL), wire.Engine, HELLO_SECONDS)
            except EngineCrash as crash:
                raise AdapterError(f"{self._command!r} did not answer 'hello'. {crash}\n{_GUIDE}") from None
        return self._engine

    def request(
        self, request: wire.ToEngine, reply_type: type[_Reply], seconds: float = math.inf, without: _Fields = None
    ) -> _Reply:
        """Send a request, less the inner fields in `without`, and answer task reports until its reply comes."""
        self.waiting = True
        try:
            line, reply = self._converse(wire.TO_ENGINE.dump_json(request, exclude=without), time.monotonic() + seconds)
            if not isinstance(reply, (reply_type, wire.Failure)):
                raise EngineCrash(f"ProtocolError: this line is no reply to {request.type!r}: {quote(line)}")
        except BaseException:
            # After a hang, an interrupt or a bad line, the two sides no longer agree on whose turn it is.
            self.child.kill()
            raise
        self.waiting = False
        if isinstance(reply, wire.Failure):
            raise (EngineCrash if reply.type == "crash" else AdapterError)(reply.message)
        return reply

    def _converse(self, request: bytes, deadline: float) -> tuple[bytes, wire.FromEngine]:
        self.child.send(request)
        while True:
            while not (line := self.child.receive(deadline)).strip():
                pass
            if not self._engine:
                self._refuse_other_version(line)
            try:
                reply = wire.FROM_ENGINE.validate_json(line)
            except ValidationError as error:
                raise EngineCrash(f"ProtocolError: {explain(line, error)}") from None
            if isinstance(reply, wire.TaskReport | wire.Reached) and self.probe:
                self.child.send(wire.TO_ENGINE.dump_json(_tell(self.probe, reply)))
            elif isinstance(reply, wire.Wait) and self.probe:
                self.probe.grant(reply.seconds)
                deadline += reply.seconds
            else:
                return line, reply

    def _refuse_other_version(self, line: bytes) -> None:
        """Checked before the rest of the line, which another version may shape differently."""
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            if (version := json.loads(line)["protocol"]) != wire.PROTOCOL:
                raise AdapterError(
                    f"{self._command!r} speaks protocol {version!r}, but this loopcheck speaks protocol {wire.PROTOCOL}"
                )


def _tell(probe: Probe, report: wire.TaskReport | wire.Reached) -> wire.Output | wire.Strike:
    output = None
    try:
        if isinstance(report, wire.TaskReport):
            output = probe.task(report.step, [wire.from_read(read) for read in report.saw], report.lane)
        elif report.type == "write":
            probe.write()
        else:
            probe.condition(report.step)
    except (ProcessDied, StepFailed) as blow:
        return wire.Strike("died" if isinstance(blow, ProcessDied) else "failed", str(blow))
    return wire.Output(output, probe.seconds)
