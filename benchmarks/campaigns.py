"""What a second worker gains on a whole search.

A search generates, runs and judges cases on the campaign's workers. It does not shrink what it finds.
"""

import json
import os
import sys
import time
from contextlib import closing
from typing import Final

from loopcheck.campaign.engines import Engine
from loopcheck.campaign.scan import Scan
from loopcheck.campaign.search import Search
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workers import start_workers

_WORKER_CASES: Final = {"reference": 5_000, "langgraph": 120}
_WORKER_PAIRS: Final = 2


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


if __name__ == "__main__":
    # Each figure gets a process of its own, free of the modules and the heap that the others leave.
    print(json.dumps(two_workers(sys.argv[1])))
