"""Runs a range of a campaign's cases. The same code serves this process, a worker process and a Dask worker."""

import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Final

from loopcheck.baseline.known import KnownBug, first_covering
from loopcheck.campaign.coverage import Coverage
from loopcheck.campaign.settings import Settings
from loopcheck.diagnosis import variations
from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.execution.interruption import Interrupted, Interruption
from loopcheck.invariants import Violation
from loopcheck_strategies.choices import SeededChoices
from loopcheck_strategies.corpus import CLASSICS
from loopcheck_strategies.grammar import Drawn, Grammar
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.traits import traits

_STEERING_TRIES: Final = 12


@dataclass(frozen=True)
class Batch:
    numbers: range
    known: tuple[KnownBug, ...] = ()
    deadline: float | None = None
    """By the wall clock, which is the only one that machines share."""
    seek: bool = False
    """Whether to look for further symptoms of the known bugs."""

    def aims(self, number: int) -> list[tuple[frozenset[str], bool]]:
        """The known triggers that a case should have or lack.

        Two cases in three avoid them, so that known bugs do not swamp rare ones. A bug that spoils only the record
        hides little: one in three avoids it. The third case is left to chance, or seeks each trigger in turn.
        """
        cycle, turn = divmod(number, 3)
        bugs = [bug for bug in self.known if bug.trigger_in_case - {"pause"}]
        if self.seek and bugs and not turn:
            return [(bugs[cycle % len(bugs)].trigger_in_case, True)]
        return [(bug.trigger_in_case, False) for bug in bugs if turn > bug.leaves_the_run_alone]


@dataclass
class Suspect:
    """A case with violations that no known bug covers."""

    number: int
    examination: Examination
    violations: list[Violation]
    traits: frozenset[str]


@dataclass
class BatchResult:
    cases: int = 0
    seconds: float = 0.0
    hangs: int = 0
    coverage: Coverage = field(default_factory=Coverage)
    suspects: list[Suspect] = field(default_factory=list)
    waived: Counter[int] = field(default_factory=Counter)
    """Violations waived, by the index of the known bug."""


class Workbench:
    def __init__(self, settings: Settings, interruption: Interruption | None = None) -> None:
        profile, invariants = settings.load_profile(), settings.load_invariants()
        self.settings = settings
        self.interruption = interruption or Interruption()
        self.examiner = Examiner(replace(settings.load_subject(), interruption=self.interruption), invariants)
        self.adapter = self.examiner.subject.adapter
        self.capabilities = self.examiner.capabilities
        self._grammar = Grammar(self.capabilities, profile)
        classics = map(Drawn.of, CLASSICS if settings.corpus else ())
        self._classics = [one for one in classics if not unsupported(one.case, one.expected, self.capabilities)]
        self.threads = ThreadPoolExecutor(self.adapter.concurrency) if self.adapter.concurrency > 1 else None

    def close(self) -> None:
        if self.threads:
            self.threads.shutdown(cancel_futures=True)
        self.settings.release(self.examiner.subject)

    def draw(self, number: int, batch: Batch) -> Drawn:
        if number <= len(self._classics):
            return self._classics[number - 1]
        choices = SeededChoices(self.settings.seed, number)
        aims = batch.aims(number)
        if not aims:
            return self._grammar.generate_from(choices)
        tries = []
        for _ in range(_STEERING_TRIES):
            drawn = self._grammar.generate_from(choices)
            present = traits(drawn, self.capabilities)
            misses = sum((trigger <= present) != wanted for trigger, wanted in aims)
            if not misses:
                return drawn
            tries.append((misses, drawn))
        return min(tries, key=lambda tried: tried[0])[1]

    def run(self, batch: Batch) -> BatchResult:
        def examine(number: int) -> Examination | None:
            if self.interruption.requested or (batch.deadline is not None and time.time() > batch.deadline):
                return None
            return self._examine_unless_dropped(self.draw(number, batch))

        started = time.perf_counter()
        result = BatchResult()
        examinations: Iterable[Examination | None] = (self.threads.map if self.threads else map)(examine, batch.numbers)
        for number, examination in zip(batch.numbers, examinations, strict=True):
            if examination:
                self.tally(result, number, examination, batch.known)
        result.seconds = time.perf_counter() - started
        return result

    def tally(self, result: BatchResult, number: int, examination: Examination, known: tuple[KnownBug, ...]) -> None:
        result.cases += 1
        result.coverage.add(examination.evidence, cut_short=any(found.derails for found in examination.violations))
        if not examination.violations:
            return
        result.hangs += examination.hung
        examination = self._nearer_the_cause(examination)
        suspect = Suspect(number, examination, [], traits(examination.drawn, self.capabilities))
        for cause in examination.causes:
            if (index := first_covering(known, cause, suspect.traits)) is None:
                suspect.violations.append(cause)
            else:
                result.waived[index] += 1
        if suspect.violations:
            result.suspects.append(suspect)

    def _nearer_the_cause(self, examination: Examination) -> Examination:
        """A wrong turn or a wrong record may follow from something that no task saw. If so, report that instead."""
        first = next((found for found in examination.violations if found.spreads), examination.violations[0])
        if first.about_a_value or first.error or first.step_kind == "total" or examination.hung:
            return examination
        case = variations.witnessed(examination.drawn.case)
        if case is None:
            return examination
        closer = self._examine_unless_dropped(Drawn.of(case))
        if closer is None:
            return examination
        explains = any(found.about_a_value if first.derails else found.spreads for found in closer.causes)
        return closer if explains else examination

    def _examine_unless_dropped(self, drawn: Drawn) -> Examination | None:
        try:
            return self.examiner.examine(drawn)
        except Interrupted:
            return None
