"""An adapter that times another's calls, and nothing of the harness between them."""

import time
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from loopcheck.contract.adapter import Adapter, Session
from loopcheck.contract.messages import Answer, Outcome, Record
from loopcheck.contract.probe import Probe
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_Result = TypeVar("_Result")
Call: TypeAlias = Literal["open", "start", "resume", "save", "record"]


class Lap(NamedTuple):
    call: Call
    wall: float
    cpu: float


class Stopwatch(Adapter):
    def __init__(self, adapter: Adapter) -> None:
        self.name, self.capabilities, self.fixed_outputs = adapter.name, adapter.capabilities, adapter.fixed_outputs
        self.laps: list[Lap] = []
        self.first_saved_bytes: int | None = None
        self._adapter = adapter

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        if saved is not None and self.first_saved_bytes is None:
            self.first_saved_bytes = len(saved.encode(errors="replace"))
        return _TimedSession(self, self.time("open", self._adapter.open, workflow, probe, options, saved))

    def time(self, call: Call, function: Callable[..., _Result], *arguments: object) -> _Result:
        wall, cpu = time.perf_counter(), time.process_time()
        result = function(*arguments)
        cpu = time.process_time() - cpu
        self.laps.append(Lap(call, time.perf_counter() - wall, cpu))
        return result


class _TimedSession(Session):
    def __init__(self, stopwatch: Stopwatch, session: Session) -> None:
        self._time = stopwatch.time
        self._session = session

    def start(self, run: str) -> Outcome:
        return self._time("start", self._session.start, run)

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        return self._time("resume", self._session.resume, run, answers)

    def save(self) -> str:
        return self._time("save", self._session.save)

    def record(self, run: str) -> Record | None:
        return self._time("record", self._session.record, run)

    def close(self) -> None:
        self._session.close()
