"""Climbs each curve for as long as its share of the time lasts. Only a run that the oracle accepts is timed."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Final

from loopcheck.adapter import RECORD_FEATURES, Adapter
from loopcheck.bench.curves import CURVES, TIMED_CYCLES, Curve
from loopcheck.bench.stopwatch import Lap, Stopwatch
from loopcheck.errors import AdapterError
from loopcheck.examiner import Examination
from loopcheck.invariants import Evidence, judge
from loopcheck.runner import DEFAULT_TIMEOUT, Subject, execute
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
    note: str | None = None
    """Why the curve ends early, if it does."""
    wrong: bool = False
    """The smallest case went wrong. A larger one that does may only have met a limit of the engine."""


class _OutOfTime(Exception):
    pass


class _WrongResult(Exception):
    pass


def measure(adapter: Adapter, seconds: float) -> Iterator[Measured]:
    """What one curve leaves of its share goes to the later ones."""
    end = time.monotonic() + seconds
    for done, curve in enumerate(CURVES):
        if reason := _lacking(adapter, curve):
            yield Measured(curve, note=f"not applicable: {reason}")
        else:
            now = time.monotonic()
            yield _climb(adapter, curve, now + (end - now) / (len(CURVES) - done))


def _lacking(adapter: Adapter, curve: Curve) -> str | None:
    capabilities = adapter.capabilities
    if curve.timed == "record" and capabilities.features.isdisjoint(RECORD_FEATURES):
        return "it needs record"
    drawn = Drawn.of(curve.case(curve.sizes[1], capabilities))
    return unsupported(drawn.case, drawn.expected, capabilities)


def _climb(adapter: Adapter, curve: Curve, end: float) -> Measured:
    measured = Measured(curve)
    previous_size, previous_seconds = 1, 0.0
    for size in curve.sizes:
        started, smallest = time.monotonic(), not measured.points
        try:
            if not smallest and started + previous_seconds * _work_ratio(curve, previous_size, size) > end:
                raise _OutOfTime
            point = _point(adapter, curve, size, end)
        except _OutOfTime:
            measured.note = f"no time for {size:,}"
            break
        except (_WrongResult, AdapterError) as error:
            if smallest and isinstance(error, AdapterError):
                raise
            measured.note, measured.wrong = f"failed at {size:,}: {str(error).splitlines()[-1]}", smallest
            break
        measured.points.append(point)
        previous_size, previous_seconds = size, (time.monotonic() - started) / point.runs
    return measured


def _work_ratio(curve: Curve, smaller: int, larger: int) -> float:
    """How much longer the larger case takes on an engine whose time is linear."""
    extra = TIMED_CYCLES if curve.timed == "cycle" else 0
    return (larger + extra) / (smaller + extra)


def _point(adapter: Adapter, curve: Curve, size: int, end: float) -> Point:
    enough = min(end, time.monotonic() + _SECONDS_PER_POINT)
    samples: list[tuple[float, float]] = []
    runs = 0
    while not runs or (runs < _MAX_RUNS and time.monotonic() < enough):
        drawn, stopwatch = Drawn.of(curve.case(size, adapter.capabilities)), Stopwatch(adapter)
        # The smallest case always gets its turn, and a campaign's patience.
        essential = size == curve.sizes[0] and not runs
        timeout = DEFAULT_TIMEOUT if essential else min(max(end - time.monotonic(), 0) + _GRACE_SECONDS, _MAX_TIMEOUT)
        examination = _examine(drawn, Subject(stopwatch, timeout=timeout))
        if examination.hung and not essential:
            if runs:
                break
            raise _OutOfTime
        if examination.violations:
            raise _WrongResult(examination.violations[0].sentence)
        samples += _samples(curve, stopwatch.laps, len(drawn.expected[0].occurrences))
        runs += 1
    wall, cpu = (round(min(times) * 1e6, 3) for times in zip(*samples, strict=True))
    return Point(size, runs, wall, cpu, stopwatch.first_saved_bytes)


def _examine(drawn: Drawn, subject: Subject) -> Examination:
    """Without the pause-free control that an `Examiner` may add, whose calls would be timed too."""
    evidence = Evidence(drawn.case, drawn.expected, execute(drawn, subject), subject.adapter.capabilities)
    return Examination(drawn, evidence, judge(evidence))


def _samples(curve: Curve, laps: list[Lap], tasks: int) -> list[tuple[float, float]]:
    """Wall and CPU seconds per unit."""
    if curve.timed != "cycle":
        return [(lap.wall / tasks, lap.cpu / tasks) for lap in laps if lap.call == curve.timed]
    # A cycle is all that happens from one pause to the next. The last resume ends the run instead.
    pauses = [at for at, lap in enumerate(laps) if lap.call in ("start", "resume")][-TIMED_CYCLES - 2 : -1]
    cycles = [laps[before + 1 : after + 1] for before, after in pairwise(pauses)]
    return [(sum(lap.wall for lap in cycle), sum(lap.cpu for lap in cycle)) for cycle in cycles]
