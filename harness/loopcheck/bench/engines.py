"""Measures one engine, or every installed one in turn."""

import multiprocessing
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, redirect_stdout
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from loopcheck.bench.measure import Measured, measure
from loopcheck.bench.output import as_data
from loopcheck.campaign.engines import Engine
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workbench import Workbench
from loopcheck.diagnosis.smoke import smoke_test
from loopcheck.errors import UsageError
from loopcheck.redaction import redacted


class Contender(NamedTuple):
    name: str
    data: dict[str, Any] | None = None
    """What `--json` prints for one engine."""
    problem: str | None = None
    """Why there is no data."""
    wrong: bool = False
    """It is installed, but failed a workload at its smallest size."""


def measure_on(workbench: Workbench, seconds: float, on_point: Callable[[str], None]) -> list[Measured]:
    smoke_test(workbench.examiner)
    return measure(workbench.examiner.subject.adapter, seconds, on_point)


def registered() -> list[str]:
    return sorted(entry_points(group="loopcheck.engines").names)


def measure_all(seconds: float, url: str | None, on_engine: Callable[[str], None]) -> Iterator[Contender]:
    """Each engine gets a process of its own, free of the modules and the heap that the others leave."""
    for name in registered():
        on_engine(name)
        if name == "fastgpt" and not url:
            # An address in the environment is not a request to put load on that server.
            yield Contender(name, problem="it needs --url")
            continue
        engine = Engine(name, url=url if name == "fastgpt" else None)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            try:
                yield pool.submit(_contend, engine, seconds).result()
            except BrokenProcessPool:
                yield Contender(name, problem="its process died", wrong=True)


def _contend(engine: Engine, seconds: float) -> Contender:
    name, workbench = str(engine.name), None
    try:
        with redirect_stdout(sys.stderr), closing(workbench := Workbench(Settings(engine))):
            results = measure_on(workbench, seconds, lambda point: None)
    except UsageError as error:
        return Contender(name, problem=redacted(str(error)), wrong=workbench is not None)
    data = as_data(workbench.examiner.subject.adapter, results)
    return Contender(name, data, wrong=any(result.wrong for result in results))
