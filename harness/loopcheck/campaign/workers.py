"""Where batches run: in this process, in worker processes or on a Dask cluster. Results come back in order.

Wherever they run, an interruption drops the cases under way and keeps those that have ended.
"""

import atexit
import multiprocessing
import os
import pickle
import signal
import threading
import uuid
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait
from typing import Any, Final, TypeAlias

from loopcheck.campaign.batch import Batch, BatchResult, Workbench
from loopcheck.campaign.engines import require_extra
from loopcheck.campaign.settings import Settings
from loopcheck.errors import UsageError
from loopcheck.execution.interruption import Interruption
from loopcheck.garbage import collecting_less

Promise: TypeAlias = Callable[[], BatchResult]

_CAN_SIGNAL_THREADS: Final = hasattr(signal, "pthread_kill")


class WorkerDied(Exception):
    pass


class Workers(ABC):
    window = 1
    """How many batches to keep under way."""

    @abstractmethod
    def submit(self, batch: Batch) -> Promise:
        """Calling the promise waits for the result, and may raise `WorkerDied`."""

    def restart(self) -> None:  # noqa: B027
        """Get ready for more batches after a worker died."""

    def close(self) -> None:  # noqa: B027
        pass


def pickled(settings: Settings) -> bytes:
    try:
        return pickle.dumps(settings)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise UsageError(f"workers need an adapter, strategy and invariants that can be pickled: {error}") from None


def _unpickled(settings: bytes) -> Settings:
    try:
        loaded: Settings = pickle.loads(settings)
    except Exception as error:
        raise UsageError(
            f"a worker cannot load the adapter, strategy or invariants: {type(error).__name__}: {error}\n"
            "Define them in a module that workers can import by name. A notebook is no such module, "
            "nor is a test file under pytest's --import-mode=importlib, unless `pythonpath` has the root folder."
        ) from None
    return loaded


def start_workers(bench: Workbench, settings: bytes) -> Workers:
    if bench.settings.scheduler:
        return _DaskWorkers(bench.settings.scheduler, settings, bench.interruption)
    if bench.settings.workers > 1:
        return _ProcessWorkers(bench.settings.workers, settings, bench.interruption)
    return _BackgroundWorkers(bench) if bench.adapter.concurrency > 1 else _InlineWorker(bench)


class _InlineWorker(Workers):
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench

    def submit(self, batch: Batch) -> Promise:
        return lambda: self._bench.run(batch)


class _BackgroundWorkers(Workers):
    """Keeps an idling engine's threads fed between batches and during shrinking."""

    window = 16

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._pool = ThreadPoolExecutor(3)

    def submit(self, batch: Batch) -> Promise:
        return self._pool.submit(self._bench.run, batch).result

    def close(self) -> None:
        self._bench.interruption.request()
        self._pool.shutdown(cancel_futures=True)


class _ProcessWorkers(Workers):
    def __init__(self, count: int, settings: bytes, interruption: Interruption) -> None:
        self.window = 4 * count
        self._count = count
        self._settings = settings
        self._interruption = interruption
        self._start()

    def _start(self) -> None:
        # Closing this pipe interrupts every worker, even one that is still starting.
        self._watched, self._go_on = multiprocessing.Pipe(duplex=False)
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(self._count, context, _prepare_worker, (self._watched,))

    def submit(self, batch: Batch) -> Promise:
        try:
            future = self._pool.submit(_run_in_own_process, self._settings, batch)
        except (BrokenProcessPool, OSError):  # a pool that breaks while it starts a worker has closed its pipes
            future = None

        def result() -> BatchResult:
            if future and not self._interruption.wait_for(future):
                self._go_on.close()
            if future is None or isinstance(future.exception(), BrokenProcessPool):
                raise WorkerDied
            return future.result()

        return result

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._go_on.close()
        self._pool.shutdown(cancel_futures=True)
        self._watched.close()


class _DaskWorkers(Workers):
    def __init__(self, address: str, settings: bytes, interruption: Interruption) -> None:
        require_extra("distributed", "dask")
        import distributed

        dask: Any = distributed
        try:
            self._client = dask.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._killed_worker = dask.KilledWorker
        self._settings = settings
        self._interruption = interruption
        self._workers_told = False
        self._campaign = uuid.uuid4().hex
        try:
            self._client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            self._client.close()
            raise UsageError(f"the Dask scheduler at {address} has had no worker for 60 s") from None
        self.window = 4 * sum(self._client.nthreads().values())

    def submit(self, batch: Batch) -> Promise:
        future = self._client.submit(_run_remotely, self._campaign, self._settings, batch, pure=False)

        def result() -> BatchResult:
            if not (self._interruption.wait_for(future) or self._workers_told):
                self._workers_told = True
                self._client.run(_interrupt, self._campaign, on_error="ignore")
            try:
                done: BatchResult = future.result()
            except self._killed_worker:
                raise WorkerDied from None
            return done

        return result

    def close(self) -> None:
        self._client.run(_close_benches, self._campaign, on_error="ignore")
        self._client.close()


# An adapter is made once for each campaign and thread, since it need not be safe to share.
_benches: dict[tuple[str, int], Workbench] = {}
_interruptions: defaultdict[str, Interruption] = defaultdict(Interruption)


def _run_remotely(campaign: str, settings: bytes, batch: Batch) -> BatchResult:
    key = (campaign, threading.get_ident())
    if key not in _benches:
        _benches[key] = Workbench(_unpickled(settings), _interruptions[campaign])
    return _benches[key].run(batch)


@collecting_less()
def _run_in_own_process(settings: bytes, batch: Batch) -> BatchResult:
    return _run_remotely("", settings, batch)


def _interrupt(campaign: str) -> None:
    _interruptions[campaign].request()


def _close_benches(campaign: str) -> None:
    _interruptions.pop(campaign, Interruption()).request()
    for key in [key for key in _benches if key[0] == campaign]:
        _benches.pop(key).close()


def _prepare_worker(watched: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides
    atexit.register(_close_benches, "")
    interruption = _interruptions[""]
    if _CAN_SIGNAL_THREADS:
        signal.signal(signal.SIGUSR1, lambda *_: interruption.request())
    threading.Thread(target=_follow_parent, args=(watched, interruption), daemon=True).start()


def _follow_parent(watched: Connection, interruption: Interruption) -> None:
    wait([watched])
    interruption.request()
    if _CAN_SIGNAL_THREADS:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
