"""What workers are given to do, and what all kinds of workers offer."""

import heapq
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, Generic, NamedTuple, TypeAlias, TypeVar

from loopcheck.campaign.workbench import Workbench
from loopcheck.execution.history import Breakdown

POLL_SECONDS: Final = 0.05

Item = TypeVar("Item")
Result = TypeVar("Result")


class Position(NamedTuple):
    """How far the work on one item has got: which execution of a case, and which call into the engine."""

    execution: int
    call: int


@dataclass
class Job(Generic[Item, Result]):
    """A job whose worker dies goes on in another. That one does not repeat the fatal call, but records its end."""

    work: Callable[[Workbench, Iterable[Item]], Result]
    """Given the same histories, it must ask for the same executions."""
    items: Sequence[Item]
    rank: int = 0
    """The job with the lowest starts first."""
    breakdowns: dict[Position, Breakdown] = field(default_factory=dict)
    journal: list[bytes] = field(default_factory=list)
    """The pickled histories so far, which are not played again. Only a job of one item keeps them."""

    def after_death(self, item: int, position: Position, breakdown: Breakdown) -> "list[Job[Item, Result]]":
        """The jobs that do this one's work, with the fatal item in a job of its own."""
        fatal = replace(
            self,
            items=self.items[item : item + 1],
            breakdowns={**self.breakdowns, position: breakdown},
            journal=self.journal[: position.execution],
        )
        before, after = (Job(self.work, part, self.rank) for part in (self.items[:item], self.items[item + 1 :]))
        return [part for part in (before, fatal, after) if part.items]


Then: TypeAlias = Callable[[Any], None]


class Workers(ABC):
    capacity = 1
    """How many jobs can be under way at once."""

    def __init__(self) -> None:
        self._queue: list[tuple[int, int, Job[Any, Any], Then]] = []
        self._cancelled: list[Then] = []
        self._arrivals = itertools.count()

    def submit(self, job: Job[Item, Result], then: Callable[[Result], None]) -> None:
        """`poll` calls `then` with the result, or with the result of each part if a worker's death splits the job."""
        if then not in self._cancelled:
            heapq.heappush(self._queue, (job.rank, next(self._arrivals), job, then))

    def cancel(self, then: Then) -> None:
        """Start no more of the jobs whose results would go there."""
        self._cancelled.append(then)
        self._queue = sorted(entry for entry in self._queue if entry[-1] != then)

    @property
    def idle(self) -> bool:
        return not self._queue and not self._under_way()

    @abstractmethod
    def poll(self) -> None:
        """Start jobs, wait a moment, and pass on the results. What a job raises is raised here."""

    @abstractmethod
    def close(self) -> None:
        """Drop the jobs under way, and release the engine."""

    def grow_to(self, capacity: int) -> None:  # noqa: B027
        """Where loopcheck starts the workers itself, allow this many from now on."""

    def _under_way(self) -> bool:
        return False

    def _next_job(self) -> tuple[Job[Any, Any], Then]:
        return heapq.heappop(self._queue)[2:]
