"""Runs jobs in forked workers, and replaces any that exits, hangs or outgrows its memory."""

import time
from multiprocessing.connection import wait
from typing import Final

from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workers.job import POLL_SECONDS, Position, Workers
from loopcheck.campaign.workers.process import WorkerProcess
from loopcheck.errors import AdapterError
from loopcheck.execution.history import Breakdown
from loopcheck.processes import describe_exit

_SECONDS_TO_CLOSE: Final = 30.0
_SECONDS_TO_UNWIND: Final = 3.0


class Supervisor(Workers):
    def __init__(self, settings: Settings, capacity: int) -> None:
        super().__init__()
        self.capacity = capacity
        self._settings = settings
        self._workers: list[WorkerProcess] = []
        self._leaving: list[WorkerProcess] = []
        self._inspected_at = 0.0

    def grow_to(self, capacity: int) -> None:
        self.capacity = capacity

    def poll(self) -> None:
        while self._queue and (worker := self._free_worker()):
            worker.assign(*self._next_job())
        busy = [worker for worker in self._workers if worker.assignment]
        ready = wait([worker.connection for worker in busy], POLL_SECONDS)
        for worker in busy:
            if worker.connection in ready:
                self._receive(worker)
        if time.monotonic() > self._inspected_at + POLL_SECONDS:
            self._inspected_at = time.monotonic()
            for worker in list(self._workers):
                self._inspect(worker)
            self._see_off()

    def close(self) -> None:
        """Raises what a worker raised while it closed its adapter."""
        finishing = [worker for worker in self._workers if not worker.assignment]
        try:
            for worker in list(self._workers):
                self._dismiss(worker, _SECONDS_TO_UNWIND if worker.assignment else _SECONDS_TO_CLOSE)
            for worker in finishing:
                if worker.connection.poll(max(worker.kill_at - time.monotonic(), 0)):
                    self._receive(worker)
            while self._leaving:
                time.sleep(0.002)
                self._see_off()
        finally:
            for worker in (*self._workers, *self._leaving):
                worker.kill()

    def _under_way(self) -> bool:
        return any(worker.assignment for worker in self._workers)

    def _free_worker(self) -> WorkerProcess | None:
        for worker in list(self._workers):
            if not worker.assignment:
                # A slow leak over many cases must not be held against the one that happens to reach the cap.
                if worker.megabytes < self._settings.max_memory / 2:
                    return worker
                self._dismiss(worker, _SECONDS_TO_CLOSE)
        if len(self._workers) >= self.capacity:
            return None
        self._workers.append(WorkerProcess(self._settings))
        return self._workers[-1]

    def _receive(self, worker: WorkerProcess) -> None:
        try:
            kind, content = worker.connection.recv()
        except (EOFError, OSError):
            if worker.assignment:
                self._replace(worker, Breakdown("crash", describe_exit(_last_status(worker))))
            return
        if kind == "error":
            worker.assignment = None
            raise content
        assert worker.assignment
        job, then = worker.assignment
        if kind == "loaded":
            worker.loaded = True
            worker.send_job()
        elif kind == "history":
            job.journal.append(content)
        else:
            worker.assignment = None
            then(content)

    def _inspect(self, worker: WorkerProcess) -> None:
        cap = self._settings.max_memory
        if not worker.assignment or worker.connection.poll():
            return
        if worker.megabytes > cap:
            worker.kill()
            self._replace(worker, Breakdown("memory", f"used over {cap:,} MB of memory, the limit of --max-memory"))
        elif time.monotonic() > worker.progress.deadline:
            self._replace(worker, Breakdown.hang(worker.progress.timeout))
        elif (status := worker.status) is not None and not worker.connection.poll():  # a child of its holds the pipe
            self._replace(worker, Breakdown("crash", describe_exit(status)))

    def _replace(self, worker: WorkerProcess, breakdown: Breakdown) -> None:
        assert worker.assignment
        (job, then), progress = worker.assignment, worker.progress
        item, position = progress.item, Position(progress.execution, progress.call)
        self._dismiss(worker, _SECONDS_TO_UNWIND)
        if not worker.loaded:
            raise AdapterError(f"the engine could not be loaded: {breakdown.message}")
        if position in job.breakdowns:
            raise AdapterError(f"workers keep dying outside any call into the engine: {breakdown.message}")
        for part in job.after_death(item, position, breakdown):
            self.submit(part, then)

    def _dismiss(self, worker: WorkerProcess, seconds: float) -> None:
        self._workers.remove(worker)
        self._leaving.append(worker)
        worker.dismiss(seconds)

    def _see_off(self) -> None:
        for worker in list(self._leaving):
            overdue = time.monotonic() > worker.kill_at or worker.megabytes > self._settings.max_memory
            if overdue or worker.status is not None:
                worker.kill()
                self._leaving.remove(worker)


def _last_status(worker: WorkerProcess) -> int:
    """Its pipe has closed, and its end is only moments behind."""
    deadline = time.monotonic() + _SECONDS_TO_UNWIND
    while worker.status is None and time.monotonic() < deadline:
        time.sleep(0.001)
    return worker.kill()
