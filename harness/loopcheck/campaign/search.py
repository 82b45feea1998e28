"""Feeds ranges of case numbers to the workers, and yields their results in order."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Final

from loopcheck.campaign.batch import Batch, BatchResult
from loopcheck.campaign.workers import Promise, WorkerDied, Workers
from loopcheck.errors import AdapterError

_BATCH_SECONDS: Final = 0.25
_MAX_BATCH: Final = 500
_MAX_DEADLY_CASES: Final = 5


class Search:
    def __init__(self, workers: Workers, least_batch: int, should_stop: Callable[[], bool]) -> None:
        self.deadly: list[int] = []
        """The numbers of the cases that kill their worker."""
        self._workers = workers
        self._least = self._size = least_batch
        self._should_stop = should_stop

    def results(self, whole: Batch) -> Iterator[BatchResult]:
        under_way: deque[tuple[Batch, Promise]] = deque()
        left = whole.numbers
        while True:
            while left and len(under_way) < self._workers.window and not self._stopping:
                batch, left = replace(whole, numbers=left[: self._size]), left[self._size :]
                under_way.append((batch, self._workers.submit(batch)))
            if not under_way:
                return
            batch, promise = under_way.popleft()
            try:
                result = promise()
            except WorkerDied:
                yield from self._alone(batch)
                under_way = deque((lost, self._workers.submit(lost)) for lost, _ in under_way if not self._stopping)
            else:
                self._resize(result)
                yield result

    @property
    def _stopping(self) -> bool:
        return self._should_stop() or len(self.deadly) >= _MAX_DEADLY_CASES

    def _resize(self, result: BatchResult) -> None:
        fitting = int(_BATCH_SECONDS * result.cases / result.seconds) if result.seconds else 0
        self._size = max(self._least, min(fitting, 4 * self._size, _MAX_BATCH))

    def _alone(self, batch: Batch) -> Iterator[BatchResult]:
        """Run a lost batch again with nothing beside it. If it dies again, halve it down to the case at fault."""
        if self._stopping:
            return
        self._workers.restart()
        try:
            result = self._workers.submit(batch)()
        except WorkerDied:
            result = None
        if result:
            yield result
        elif (middle := len(batch.numbers) // 2) > 0:
            for half in (batch.numbers[:middle], batch.numbers[middle:]):
                yield from self._alone(replace(batch, numbers=half))
        else:
            self._workers.restart()
            self._check_start_up(batch)
            self.deadly.append(batch.numbers[0])
            yield BatchResult()

    def _check_start_up(self, batch: Batch) -> None:
        try:
            self._workers.submit(replace(batch, numbers=range(0)))()
        except WorkerDied:
            raise AdapterError(
                'the workers die before their first case; a script that uses workers needs `if __name__ == "__main__":`'
            ) from None
