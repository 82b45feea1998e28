"""The ground truth of what ran and what it saw, kept outside the engine's state."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Event, Thread
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from loopcheck.contract.seen import as_plain_data
from loopcheck_strategies.oracle import Lane
from loopcheck_strategies.values import Json, Seen, copied

_End = TypeVar("_End")
Point: TypeAlias = Literal["task", "write", "condition"]
"""Where a crash or a failure can strike."""


class TaskRun(NamedTuple):
    step: str
    lane: Lane
    saw: list[Seen]


class Probe:
    """Every task body calls `task`, and takes its output from it."""

    __slots__ = ("_hold", "_perform", "_reach", "_release", "grant", "log", "seconds")

    def __init__(
        self,
        perform: Callable[[TaskRun], tuple[Json, float]],
        grant: Callable[[float], None] = lambda seconds: None,
        reach: Callable[[Point, str], None] = lambda point, step: None,
    ) -> None:
        """`perform` gives a task's output and how long it takes. `grant` adds seconds to the request's time limit.

        `reach` is told of each point that the engine comes to, and raises if something strikes there.
        """
        self._perform = perform
        self._reach = reach
        self._hold: dict[str, Callable[[], None]] = {}
        self._release = Event()
        self.grant = grant
        self.log: list[TaskRun] = []
        self.seconds = 0.0

    def task(self, step: str, saw: Sequence[Seen] = (), lane: Sequence[str] = ()) -> Json:
        """Report that `step` ran and saw one value, or `MISSING`, for each of its `reads`."""
        run = TaskRun(step, as_lane(lane), [as_plain_data(value) for value in saw])
        if self._hold and (send_second := self._hold.pop("next task", None)):  # one step, as tasks may be in threads
            send_second()
        self._reach("task", step)
        self.log.append(run)
        output, seconds = self._perform(run)
        self.seconds += seconds
        return copied(output)

    def write(self) -> None:
        """With `crash`: call this before each write to storage. If it raises `ProcessDied`, store nothing."""
        self._reach("write", "")

    def condition(self, step: str) -> None:
        """With `continue-condition`: call this as an `if` or a `repeat` tests its condition. It may raise."""
        self._reach("condition", step)

    def overlap(self, first: Callable[[], _End], second: Callable[[], _End]) -> tuple[_End, _End]:
        """Call `first`, and hold it in its first task until `second`, in a thread, has ended or is `blocked`.

        If `first` runs no task, `second` follows it.
        """
        end: Future[_End] = Future()
        release = self._release = Event()

        def call_second() -> None:
            try:
                end.set_result(second())
            except BaseException as error:
                end.set_exception(error)
            release.set()

        def send_second() -> None:
            Thread(target=call_second, name="loopcheck-overlap", daemon=True).start()
            release.wait()

        self._hold["next task"] = send_second
        try:
            first_end = first()
        finally:
            unsent = self._hold.pop("next task", None)
        return first_end, second() if unsent else end.result()

    def blocked(self) -> None:
        """Within `overlap`: the second request is about to wait for the first, which may therefore go on."""
        self._release.set()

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
