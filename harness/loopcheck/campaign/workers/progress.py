"""Where a worker has got to, in memory that its supervisor can read even after the worker's death."""

import ctypes
import mmap
import time

from loopcheck.campaign.workers.job import Position
from loopcheck.execution.countdown import Countdown
from loopcheck.execution.history import Breakdown


class Progress(ctypes.Structure):
    _fields_ = (
        ("item", ctypes.c_int64),
        ("execution", ctypes.c_int64),
        ("call", ctypes.c_int64),
        ("timeout", ctypes.c_double),
        ("deadline", ctypes.c_double),
    )

    @classmethod
    def shared_with_forks(cls) -> "Progress":
        return cls.from_buffer(mmap.mmap(-1, ctypes.sizeof(cls)))

    def allow(self, seconds: float) -> None:
        self.timeout, self.deadline = seconds, time.monotonic() + seconds


class SharedCountdown(Countdown):
    """The countdown of one execution in a worker, which the supervisor enforces."""

    def __init__(self, progress: Progress, execution: int, breakdowns: dict[Position, Breakdown]) -> None:
        self._progress = progress
        self._execution = execution
        self._calls = 0
        self._foreseen = {at.call: breakdown for at, breakdown in breakdowns.items() if at.execution == execution}

    def begin_call(self, seconds: float, *, last: bool = False) -> Breakdown | None:
        progress, call = self._progress, self._calls
        self._calls += 1
        progress.allow(seconds)
        progress.execution, progress.call = self._execution, call
        if not self._foreseen:
            return None
        # A flaky engine may end sooner this time, which must not lose the death.
        return self._foreseen.pop(min(self._foreseen) if last else call, None)

    def grant(self, seconds: float) -> None:
        self._progress.deadline += seconds
