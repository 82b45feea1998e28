"""Hands ranges of case numbers to the workers, and passes their results on in case order."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Final

from loopcheck.campaign.scan import Scan, scan
from loopcheck.campaign.workers import Job, Workers

_BATCH_SECONDS: Final = 0.2
_MAX_BATCH: Final = 500


class Search:
    def __init__(
        self, workers: Workers, cases: int | None, deadline: float | None, then: Callable[[Scan], None]
    ) -> None:
        self._workers = workers
        self._left = range(1, sys.maxsize if cases is None else cases + 1)
        self._deadline = deadline
        self._then = then
        self._size = 1
        self._unreturned = 0
        self._next = 1
        self._early: dict[int, Scan] = {}
        self._stopped = False

    def feed(self) -> None:
        if self._stopped or (self._deadline is not None and time.time() > self._deadline):
            return
        capacity = self._workers.capacity
        while self._left and self._unreturned < 2 * capacity * self._size:
            size = min(self._size, len(self._left) // capacity or 1)
            numbers, self._left = self._left[:size], self._left[size:]
            self._unreturned += len(numbers)
            self._workers.submit(Job(partial(scan, self._deadline), numbers, numbers.start), self._receive)

    def stop(self) -> None:
        self._stopped = True
        self._workers.cancel(self._receive)

    def flush(self) -> None:
        """Pass on the results that wait for an earlier one, which will not come now."""
        for number in sorted(self._early):
            if not self._stopped:
                self._then(self._early.pop(number))

    def _receive(self, result: Scan) -> None:
        self._unreturned -= len(result.numbers)
        if result.cases:
            fitting = int(_BATCH_SECONDS * result.cases / result.seconds)
            self._size = max(1, min(fitting, 4 * result.cases, _MAX_BATCH))
        self._early[result.numbers[0]] = result
        while not self._stopped and (due := self._early.pop(self._next, None)):
            self._next += len(due.numbers)
            self._then(due)
