"""One worker process, as its supervisor sees it."""

import os
import signal
import sys
import time
import warnings
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any, Final

import psutil

from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workers.forked import SECONDS_OUTSIDE_CALLS, live_as_worker
from loopcheck.campaign.workers.job import Job, Then
from loopcheck.campaign.workers.progress import Progress
from loopcheck.processes import ProcessGroup

_SECONDS_BETWEEN_CENSUSES: Final = 1.0  # listing a process's descendants reads all of /proc


class WorkerProcess:
    def __init__(self, settings: Settings) -> None:
        self.loaded = False
        self.assignment: tuple[Job[Any, Any], Then] | None = None
        self.progress = Progress.shared_with_forks()
        self.kill_at = 0.0
        self._status: int | None = None
        self._group = ProcessGroup()
        self.connection, theirs = Pipe()
        sys.stdout.flush()
        sys.stderr.flush()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of threads, as pytest may have
            self._pid = os.fork()
        if not self._pid:
            self._group.join()
            self.connection.close()
            live_as_worker(settings, theirs, self.progress)
        theirs.close()
        self._inherited = psutil.Process().memory_info().rss
        self._family = [psutil.Process(self._pid)]
        self._counted_at = time.monotonic()

    def assign(self, job: Job[Any, Any], then: Then) -> None:
        self.assignment = job, then
        self.progress.item = self.progress.execution = self.progress.call = 0
        self.progress.allow(SECONDS_OUTSIDE_CALLS)
        if self.loaded:
            self.send_job()

    def send_job(self) -> None:
        """Without an assignment, this tells it to end. A worker that has died is noticed by its status."""
        with suppress(OSError):
            self.connection.send(self.assignment[0] if self.assignment else None)

    @property
    def status(self) -> int | None:
        """How it ended, as `subprocess` would say, or None while it lives."""
        if self._status is None and (ended := os.waitpid(self._pid, os.WNOHANG))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    @property
    def megabytes(self) -> float:
        """What it and its descendants hold in memory, beyond what it was forked with."""
        total = -self._inherited
        with suppress(psutil.Error):
            if time.monotonic() > self._counted_at + _SECONDS_BETWEEN_CENSUSES:
                self._family[1:], self._counted_at = self._family[0].children(recursive=True), time.monotonic()
        for process in self._family:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total / 2**20

    def dismiss(self, seconds: float) -> None:
        """Ask it to close its engine and end. After that long, it is to be killed."""
        self.kill_at = time.monotonic() + seconds
        if self.assignment and self.status is None:
            os.kill(self._pid, signal.SIGTERM)
        self.assignment = None
        self.send_job()

    def kill(self) -> int:
        if self.status is None:
            os.kill(self._pid, signal.SIGKILL)
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        self._group.kill()
        self.connection.close()
        assert self._status is not None
        return self._status
