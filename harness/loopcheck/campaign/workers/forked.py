"""The life of a forked worker, which is the only kind of process in which a supervised engine runs."""

import atexit
import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from traceback import format_exc
from typing import Any, Final, Literal, NoReturn, TypeAlias

from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workbench import Workbench
from loopcheck.campaign.workers.job import Job
from loopcheck.campaign.workers.progress import Progress, SharedCountdown
from loopcheck.errors import AdapterError, EngineCrash, EngineHang, UsageError
from loopcheck.execution.countdown import Countdown
from loopcheck.execution.history import History
from loopcheck.execution.runner import Subject, execute
from loopcheck.redaction import redacted
from loopcheck_strategies.grammar import Drawn

Message: TypeAlias = Literal["loaded", "history", "result", "error"]

SECONDS_OUTSIDE_CALLS: Final = 180.0
"""For loading the engine, and for the work between two executions."""


def live_as_worker(settings: Settings, connection: Connection, progress: Progress) -> NoReturn:
    """Never returns, since the stack above it is a copy of the parent's."""
    status = 1
    try:
        gc.freeze()  # so that no finaliser of the parent's objects runs here
        atexit._clear()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        _JobRunner(connection, progress).serve(settings)
        status = 0
    finally:
        with suppress(BaseException):
            atexit._run_exitfuncs()
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)  # which waits for no stuck thread


class _JobRunner:
    def __init__(self, connection: Connection, progress: Progress) -> None:
        self._connection = connection
        self._progress = progress
        self._job: Job[Any, Any] | None = None
        self._executions = 0
        self._stopping = False

    def serve(self, settings: Settings) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, self._stop)
        try:
            with closing(Workbench(settings, self._execute)) as bench:
                self._send("loaded", None)
                while job := self._connection.recv():
                    self._job = job
                    self._send("result", job.work(bench, self._items(job)))
        except UsageError as error:
            self._send("error", type(error)(redacted(str(error))))
        except Exception:
            self._send("error", AdapterError(redacted(f"unexpected error in a worker\n{format_exc()}")))

    def _stop(self, *_: object) -> None:
        """Unwinds the engine's call, so that sessions and the adapter are closed if the engine lets them be."""
        self._stopping = True
        raise EngineHang

    def _items(self, job: Job[Any, Any]) -> Iterator[Any]:
        for number, item in enumerate(job.items):
            self._progress.item = number
            self._progress.execution = self._progress.call = self._executions = 0
            yield item

    def _execute(self, drawn: Drawn, subject: Subject) -> History:
        job, number = self._job, self._executions
        assert job is not None
        self._executions += 1
        if number < len(job.journal):
            earlier: History = pickle.loads(job.journal[number])
            return earlier
        countdown = SharedCountdown(self._progress, number, job.breakdowns)
        history = execute(drawn, subject, countdown, _under_supervision)
        if self._stopping:
            raise EngineHang
        self._progress.allow(SECONDS_OUTSIDE_CALLS)
        if len(job.items) == 1:
            self._send("history", _pickled(history))
        return history

    def _send(self, kind: Message, content: object) -> None:
        self._connection.send_bytes(_pickled((kind, content)))


def _under_supervision(countdown: Countdown, calls: Callable[[], None]) -> None:
    try:
        calls()
    except KeyboardInterrupt as error:  # no terminal reaches a worker, so the engine raised it
        raise EngineCrash.from_exception(error) from error


def _pickled(content: object) -> bytes:
    try:
        return pickle.dumps(content)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise AdapterError(f"the adapter returned something other than texts, numbers and lists: {error}") from None
