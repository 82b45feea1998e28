"""Climbs the curves, cheapest point first, while time lasts. Only a run that the oracle accepts is timed."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Final

from loopcheck.bench.curves import CURVES, TIMED_CYCLES, Curve
from loopcheck.bench.stopwatch import Lap, Stopwatch
from loopcheck.contract.adapter import RECORD_FEATURES, Adapter
from loopcheck.diagnosis.examiner import Examination
from loopcheck.errors import AdapterError
from loopcheck.execution.runner import Subject, execute
from loopcheck.invariants import Evidence, judge
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.support import unsupported

_MAX_RUNS: Final = 15
_SECONDS_PER_POINT: Final = 0.3
_GRACE_SECONDS: Final = 1
_MAX_TIMEOUT: Final = 3600


@dataclass
class Point:
    """The least times of all runs, in microseconds per unit. CPU time is that of this process."""

    size: int
    runs: int
    wall_us: float
    cpu_us: float
    saved_bytes: int | None


@dataclass
class Measured:
    curve: Curve
    points: list[Point] = field(default_factory=list)
    inapplicable: str | None = None
    failure: str | None = None
    """What went wrong at the next size."""
    next_seconds: float = 0.0
    """How long one run of the next size takes, if the engine's time is linear."""

    @property
    def sizes_left(self) -> tuple[int, ...]:
        return () if self.inapplicable or self.failure else self.curve.sizes[len(self.points) :]

    @property
    def wrong(self) -> bool:
        """The smallest case went wrong. A larger one that does may only have met a limit of the engine."""
        return self.failure is not None and not self.points


def measure(adapter: Adapter, seconds: float, on_point: Callable[[str], None] = lambda label: None) -> list[Measured]:
    """Every curve gets its smallest size, however short the time."""
    end = time.monotonic() + seconds
    results = [Measured(curve, inapplicable=_lacking(adapter, curve)) for curve in CURVES]
    while unfinished := [result for result in results if result.sizes_left]:
        cheapest = min(unfinished, key=lambda result: result.next_seconds)
        if cheapest.points and time.monotonic() + cheapest.next_seconds > end:
            break
        on_point(f"{cheapest.curve.name} at {cheapest.sizes_left[0]:,}")
        try:
            _extend(cheapest, adapter, end)
        except AdapterError as error:
            if not cheapest.points:
                raise
            cheapest.failure = str(error).splitlines()[-1]
    return results


def _lacking(adapter: Adapter, curve: Curve) -> str | None:
    capabilities = adapter.capabilities
    if curve.timed == "record" and capabilities.features.isdisjoint(RECORD_FEATURES):
        return "it needs record"
    drawn = Drawn.of(curve.case(curve.sizes[1], capabilities))
    return unsupported(drawn.case, drawn.expected, capabilities)


def _extend(result: Measured, adapter: Adapter, end: float) -> None:
    curve, size, started = result.curve, result.sizes_left[0], time.monotonic()
    samples: list[tuple[float, float]] = []
    runs = 0
    while not runs or (runs < _MAX_RUNS and time.monotonic() < min(end, started + _SECONDS_PER_POINT)):
        drawn, stopwatch = Drawn.of(curve.case(size, adapter.capabilities)), Stopwatch(adapter)
        time_left = min(max(end - time.monotonic(), 0) + _GRACE_SECONDS, _MAX_TIMEOUT)
        examination = _examine(drawn, Subject(stopwatch, timeout=time_left if result.points else adapter.timeout))
        if examination.evidence.history.stalled and result.points:
            result.next_seconds = math.inf
            return
        if examination.violations:
            result.failure = examination.violations[0].sentence
            return
        samples += _samples(curve, stopwatch.laps, len(drawn.expected[0].occurrences))
        runs += 1
    wall, cpu = (round(min(times) * 1e6, 3) for times in zip(*samples, strict=True))
    result.points.append(Point(size, runs, wall, cpu, stopwatch.first_saved_bytes))
    if result.sizes_left:
        growth = (result.sizes_left[0] + curve.base_size) / (size + curve.base_size)
        result.next_seconds = (time.monotonic() - started) / runs * growth


def _examine(drawn: Drawn, subject: Subject) -> Examination:
    """Without the pause-free control that an `Examiner` may add, whose calls would be timed too."""
    in_force = subject.adapter.capabilities.under(drawn.case.script.options)
    evidence = Evidence(drawn.case, drawn.expected, execute(drawn, subject), in_force)
    return Examination(drawn, evidence, judge(evidence))


def _samples(curve: Curve, laps: list[Lap], tasks: int) -> list[tuple[float, float]]:
    """Wall and CPU seconds per unit."""
    if curve.timed != "cycle":
        return [(lap.wall / tasks, lap.cpu / tasks) for lap in laps if lap.call == curve.timed]
    # A cycle is all that happens from one pause to the next. The last resume ends the run instead.
    pauses = [at for at, lap in enumerate(laps) if lap.call in ("start", "resume")][-TIMED_CYCLES - 2 : -1]
    cycles = [laps[before + 1 : after + 1] for before, after in pairwise(pauses)]
    return [(sum(lap.wall for lap in cycle), sum(lap.cpu for lap in cycle)) for cycle in cycles]
