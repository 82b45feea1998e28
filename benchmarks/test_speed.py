"""The pytest-benchmark suite. It goes through all workloads several times, so that noise falls on each alike."""

import gc
import time
from typing import Any, Final

import pytest

from benchmarks.catalogue import WORKLOADS
from benchmarks.sampling import prepare

_PASSES: Final = 5
_SECONDS_PER_PASS: Final = 0.05


@pytest.mark.benchmark(timer=time.process_time)
@pytest.mark.parametrize("name", WORKLOADS)
@pytest.mark.parametrize("lap", range(_PASSES))
def test_speed(benchmark: Any, name: str, lap: int) -> None:
    work, calls, sample_seconds = prepare(name)
    benchmark.group = name.partition("/")[0]
    benchmark.extra_info.update(units=work.units, facts=work.facts)
    gc.collect()
    benchmark.pedantic(work.run, iterations=calls, rounds=max(1, round(_SECONDS_PER_PASS / sample_seconds)))
