"""Figures of whole searches: a second worker's gain, loopcheck's share of the CPU, and how busy an idling engine is.

A search generates, runs and judges cases on the campaign's workers. It does not shrink what it finds.
"""

import json
import os
import signal
import sys
import time
from collections import Counter
from contextlib import closing
from importlib.util import find_spec
from types import FrameType
from typing import Final

import loopcheck
from loopcheck.campaign.engines import Engine
from loopcheck.campaign.scan import Scan
from loopcheck.campaign.search import Search
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workers import start_workers

_WORKER_CASES: Final = {"reference": 10_000, "langgraph": 150}
_WORKER_PAIRS: Final = 3
_SHARE_CASES: Final = 100
_TICK_SECONDS: Final = 0.002


def _cpu_seconds() -> float:
    """Of this process and the workers that have ended."""
    return sum(os.times()[:4])


def _search(engine: str, workers: int, cases: int) -> tuple[float, float]:
    """Wall and CPU seconds, with the start of any workers."""
    wall, cpu = time.perf_counter(), _cpu_seconds()
    scans: list[Scan] = []
    with closing(start_workers(Settings(Engine(engine), workers=workers))) as started:
        search = Search(started, cases, None, scans.append)
        while sum(scan.cases for scan in scans) < cases:
            search.feed()
            started.poll()
    return time.perf_counter() - wall, _cpu_seconds() - cpu


def two_workers(engine: str) -> dict[str, float]:
    cases = _WORKER_CASES[engine]
    pairs = [[_search(engine, workers, cases) for workers in (2, 1)] for _ in range(_WORKER_PAIRS)]
    (two, _), (one, cpu) = map(min, zip(*pairs, strict=True))
    return {"cases": cases, "one_worker_seconds": one, "two_workers_seconds": two, "one_worker_busy": cpu / one}


def owner_of(frame: FrameType | None) -> str:
    """Time in a library belongs to whichever of LangGraph, the adapter and the harness called it."""
    while frame:
        module = frame.f_globals.get("__name__", "")
        # The adapter starts the event loop, but the tasks that it schedules are LangGraph's.
        if module.startswith(("langgraph", "langchain", "langsmith")) or frame.f_code.co_name == "run_forever":
            return "engine"
        # Generated node bodies run with the globals of the adapter's runtime, so they count here too.
        if module.startswith("loopcheck.adapters"):
            return "adapter"
        if module.startswith("loopcheck"):
            return "harness"
        frame = frame.f_back
    return "harness"


def share_on_langgraph() -> dict[str, float]:
    """Samples the main thread's stack, since a tracing profiler would weigh each call instead of its time."""
    _search("langgraph", 0, 3)  # loads the engine
    spent: Counter[str] = Counter()
    last = time.thread_time_ns()

    def tick(_: int, frame: FrameType | None) -> None:
        nonlocal last
        before, last = last, time.thread_time_ns()
        spent[owner_of(frame)] += last - before

    signal.signal(signal.SIGPROF, tick)
    signal.setitimer(signal.ITIMER_PROF, _TICK_SECONDS, _TICK_SECONDS)
    _, cpu = _search("langgraph", 0, _SHARE_CASES)
    signal.setitimer(signal.ITIMER_PROF, 0)
    shares = {owner: spent[owner] / 1e9 / cpu for owner in ("harness", "adapter")}
    return {"cases": _SHARE_CASES, "cpu_seconds": cpu, **shares, "other_threads": 1 - spent.total() / 1e9 / cpu}


def busy_on_graphon() -> dict[str, float | str] | None:
    """The whole default campaign, with its shrinking."""
    if find_spec("graphon") is None:
        return None
    started = _cpu_seconds()
    report = loopcheck.run("graphon")
    cpu = _cpu_seconds() - started
    return {"version": report.version, "cases": report.cases, "wall_seconds": report.seconds, "cpu_seconds": cpu}


if __name__ == "__main__":
    # Each figure gets a process of its own, free of the modules and the heap that the others leave.
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
