"""The ground truth of what ran and what it saw, kept outside the engine's state."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from loopcheck.contract.seen import as_plain_data
from loopcheck_strategies.oracle import Lane
from loopcheck_strategies.values import Json, Seen, copied


class TaskRun(NamedTuple):
    step: str
    lane: Lane
    saw: list[Seen]


class Probe:
    """Every task body calls `task`, and takes its output from it."""

    __slots__ = ("_perform", "grant", "log", "seconds")

    def __init__(
        self, perform: Callable[[TaskRun], tuple[Json, float]], grant: Callable[[float], None] = lambda seconds: None
    ) -> None:
        """`perform` gives a task's output and how long it takes. `grant` adds seconds to the request's time limit."""
        self._perform = perform
        self.grant = grant
        self.log: list[TaskRun] = []
        self.seconds = 0.0

    def task(self, step: str, saw: Sequence[Seen] = (), lane: Sequence[str] = ()) -> Json:
        """Report that `step` ran and saw one value, or `MISSING`, for each of its `reads`."""
        run = TaskRun(step, as_lane(lane), [as_plain_data(value) for value in saw])
        self.log.append(run)
        output, seconds = self._perform(run)
        self.seconds += seconds
        return copied(output)

    def clock(self) -> float:
        """The clock to inject into the engine. Only tasks and the waiting human move it."""
        return self.seconds

    def wait(self, seconds: float) -> None:
        """Sleep, say for a rate limit, without using up the case's time."""
        self.grant(seconds)
        time.sleep(seconds)


def as_lane(parts: Sequence[object]) -> Lane:
    """A lane is text even if the engine has mangled it."""
    return tuple(map(str, parts)) if parts else ()
