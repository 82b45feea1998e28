"""Where the engine runs: in supervised worker processes, here or on a Dask cluster, or else in this process."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial

from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workbench import Workbench
from loopcheck.campaign.workers.cluster import Cluster, ClusterLost
from loopcheck.campaign.workers.job import Item, Job, Result, Workers
from loopcheck.campaign.workers.supervisor import Supervisor
from loopcheck.campaign.workers.unsupervised import Unsupervised
from loopcheck.diagnosis.smoke import SmokeHang
from loopcheck.errors import AdapterError

__all__ = ["ClusterLost", "Job", "Workers", "job_for", "run_once", "start_workers"]


def start_workers(settings: Settings) -> Workers:
    if settings.scheduler:
        return Cluster(settings)
    if settings.workers == 0 or not hasattr(os, "fork"):
        return Unsupervised(settings)
    return Supervisor(settings, settings.workers or 1)


def job_for(work: Callable[[Workbench, Item], Result], item: Item, rank: int = 0) -> Job[Item, Result]:
    return Job(partial(_on_the_only, work), [item], rank)


def run_once(settings: Settings, work: Callable[[Workbench, Item], Result], item: Item) -> Result:
    settings = replace(settings, against=None, scheduler=None)
    if settings.may_not_survive_a_fork:
        try:
            _run_alone(settings, Workbench.smoke_test, None)
        except SmokeHang:
            settings = replace(settings, workers=0)
        except AdapterError:
            pass  # it does survive, and the case at hand will say what else is wrong
    return _run_alone(settings, work, item)


def _run_alone(settings: Settings, work: Callable[[Workbench, Item], Result], item: Item) -> Result:
    results: list[Result] = []
    with closing(start_workers(settings)) as workers:
        workers.submit(job_for(work, item), results.append)
        while not results:
            workers.poll()
    return results[0]


def _on_the_only(work: Callable[[Workbench, Item], Result], bench: Workbench, items: Iterable[Item]) -> Result:
    [item] = items
    return work(bench, item)
