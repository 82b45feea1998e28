"""One way to prepare a workload for timing, shared by the suite and the gate."""

import gc
import math
import time
from functools import cache
from typing import Final, NamedTuple

from benchmarks.catalogue import build
from benchmarks.work import Work

# Under a hypervisor, the CPU clock can be off by a fraction of a millisecond.
_SAMPLE_SECONDS: Final = 0.015


class Prepared(NamedTuple):
    work: Work
    calls: int
    """How many calls make one sample."""
    sample_seconds: float


@cache
def prepare(name: str) -> Prepared:
    work = build(name)
    # The collector stays on, but no contender pays for walking another's modules and fixtures.
    gc.collect()
    gc.freeze()
    calls, started = 0, time.process_time()
    while (seconds := time.process_time() - started) < _SAMPLE_SECONDS:
        batch = math.ceil(calls / 2) or 1
        for _ in range(batch):
            work.run()
        calls += batch
    return Prepared(work, calls, seconds)


def sample(name: str) -> float:
    """CPU seconds per unit."""
    work, calls, _ = prepare(name)
    started = time.process_time()
    for _ in range(calls):
        work.run()
    return (time.process_time() - started) / calls / work.units
