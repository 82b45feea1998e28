"""A worker's main job: generate, run and judge a range of the campaign's cases."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from loopcheck.baseline.against import BaseTally
from loopcheck.baseline.memory import MAX_CASES, Memory
from loopcheck.campaign.coverage import Coverage
from loopcheck.campaign.workbench import Workbench
from loopcheck.diagnosis.examiner import Examination
from loopcheck.diagnosis.investigation import Lead
from loopcheck.garbage import collecting_less
from loopcheck_strategies.grammar import Drawn


@dataclass
class Failure:
    """A failing case, before any baseline has had its say."""

    number: int
    examination: Examination
    leads: list[Lead]


@dataclass
class Scan:
    numbers: list[int] = field(default_factory=list)
    cases: int = 0
    """Fewer than the numbers, if time ran out."""
    seconds: float = 0.0
    stalls: int = 0
    coverage: Coverage = field(default_factory=Coverage)
    failures: list[Failure] = field(default_factory=list)
    base: BaseTally = field(default_factory=BaseTally)
    memory: Memory = field(default_factory=Memory)
    went_through: Drawn | None = None
    """A case in which the engine took every answer."""


@collecting_less()
def scan(deadline: float | None, bench: Workbench, numbers: Iterable[int]) -> Scan:
    """`deadline` is by the wall clock, which is the only one that machines share."""
    result, started = Scan(), time.perf_counter()
    for number in numbers:
        result.numbers.append(number)
        if deadline is not None and time.time() > deadline:
            continue
        examination = bench.examiner.examine(bench.draw(number))
        result.cases += 1
        result.coverage.add(examination.evidence, cut_short=examination.derailed)
        if examination.derailed or examination.violations:
            result.stalls += examination.evidence.history.stalled
        if bench.settings.update_baseline:
            if number <= MAX_CASES:
                result.memory.learn(bench.examiner, examination)
            if not examination.derailed:
                result.went_through = result.went_through or examination.drawn
        if leads := _leads(bench, number, examination, result.base):
            result.failures.append(Failure(number, examination, leads))
    result.seconds = time.perf_counter() - started
    return result


def _leads(bench: Workbench, number: int, examination: Examination, tally: BaseTally) -> list[Lead]:
    if bench.base:
        return bench.base.leads(number, examination, tally)
    if not examination.violations:
        return []
    nearer, switch = bench.examiner.nearer_the_cause(examination), bench.switch
    return [Lead(number, nearer, cause, switch.origin(nearer, cause) if switch else None) for cause in nearer.causes]
