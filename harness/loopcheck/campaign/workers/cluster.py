"""Runs jobs on a Dask cluster. Each Dask thread supervises a worker of its own, so no engine takes Dask down."""

import math
import pickle
import threading
import time
import uuid
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, Final

from loopcheck.campaign.plugins import require_extra
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workers.job import POLL_SECONDS, Job, Then, Workers
from loopcheck.campaign.workers.supervisor import Supervisor
from loopcheck.errors import UsageError

_CONNECT_SECONDS: Final = 10
_SECONDS_WITHOUT_WORKERS: Final = 60


class ClusterLost(Exception):
    """The campaign cannot go on, which says nothing about the engine."""


class Cluster(Workers):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        require_extra("dask")
        import distributed

        dask: Any = distributed
        try:
            self._settings = pickle.dumps(settings)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise UsageError(f"Dask needs an adapter, strategy and invariants that can be pickled: {error}") from None
        try:
            self._client = dask.Client(settings.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot reach a Dask scheduler at {settings.scheduler}: {error}") from None
        self._killed_worker = dask.KilledWorker
        self._campaign = uuid.uuid4().hex
        self._futures: dict[Any, Then] = {}
        self._counted_at = self._staffed_at = time.monotonic()
        self._deadline = time.monotonic() + (settings.seconds or math.inf)

    def poll(self) -> None:
        try:
            self._count_threads()
            while self._queue and len(self._futures) < 2 * self.capacity:
                job, then = self._next_job()
                self._futures[self._client.submit(_run_job, self._campaign, self._settings, job, pure=False)] = then
            done = [future for future in self._futures if future.done()]
            results = [(self._futures.pop(future), future.result()) for future in done]
        except (OSError, CancelledError, self._killed_worker) as error:
            raise ClusterLost(f"the Dask cluster was lost ({type(error).__name__})") from None
        if not results:
            time.sleep(POLL_SECONDS / 10)
        for then, parts in results:
            for part in parts:
                then(part)

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone, and its workers with it
            if self._client.status == "running":
                self._client.run(_end_campaign, self._campaign, on_error="ignore", callback_timeout=45)
        with suppress(Exception):
            self._client.close(timeout=2)

    def _under_way(self) -> bool:
        return bool(self._futures)

    def _count_threads(self) -> None:
        if self._client.status != "running":
            raise ClusterLost("the Dask scheduler was lost")
        now = time.monotonic()
        if now < self._counted_at + 0.5:
            return
        self._counted_at = now
        if threads := sum(self._client.nthreads(callback_timeout=_CONNECT_SECONDS).values()):
            self.capacity, self._staffed_at = threads, now
        elif now > min(self._staffed_at + _SECONDS_WITHOUT_WORKERS, self._deadline):
            raise ClusterLost(f"the Dask cluster has had no worker for {now - self._staffed_at:.0f} s")


# What follows runs on the Dask workers.
_resting: dict[str, list[Supervisor]] = {}
_ended: set[str] = set()
_lock = threading.Lock()


def _run_job(campaign: str, settings: bytes, job: Job[Any, Any]) -> list[Any]:
    with _lock:
        resting = _resting.setdefault(campaign, [])
        supervisor = resting.pop() if resting else Supervisor(_unpickled(settings), 1)
    results: list[Any] = []
    try:
        supervisor.submit(job, results.append)
        while not supervisor.idle and campaign not in _ended:
            supervisor.poll()
    finally:
        with _lock:
            if reusable := supervisor.idle and campaign not in _ended:
                resting.append(supervisor)
        if not reusable:
            supervisor.close()
    return results


def _end_campaign(campaign: str) -> None:
    with _lock:
        _ended.add(campaign)
        resting = _resting.pop(campaign, [])
    for supervisor in resting:
        supervisor.close()


def _unpickled(settings: bytes) -> Settings:
    try:
        loaded: Settings = pickle.loads(settings)
    except Exception as error:
        raise UsageError(
            f"a Dask worker cannot load the adapter, strategy or invariants: {type(error).__name__}: {error}\n"
            "Define them in a module that the workers can import by name. A notebook is no such module, "
            "nor is a test file under pytest's --import-mode=importlib, unless `pythonpath` has the root folder."
        ) from None
    return loaded
