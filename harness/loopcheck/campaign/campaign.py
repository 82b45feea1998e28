"""The one path that the command line, pytest and the library share: smoke test, baseline, search, findings."""

import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Final

from loopcheck.baseline.folder import Baseline, KnownCase, load_baseline, save_baseline, vanished
from loopcheck.baseline.known import KnownBug
from loopcheck.campaign.batch import Batch, BatchResult, Workbench
from loopcheck.campaign.events import Event, Progressed, Started
from loopcheck.campaign.families import could_explain, group, same_but_for_container
from loopcheck.campaign.ledger import Ledger
from loopcheck.campaign.report import Replayed, Report
from loopcheck.campaign.search import Search
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workers import pickled, start_workers
from loopcheck.contract.requests import Request
from loopcheck.diagnosis.examiner import Examination
from loopcheck.diagnosis.finding import Finding
from loopcheck.diagnosis.smoke import smoke_test
from loopcheck.errors import UsageError
from loopcheck.execution.history import Breakdown, History, Turn
from loopcheck.execution.interruption import Interrupted
from loopcheck.garbage import collecting_less
from loopcheck.invariants import Evidence, judge
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.support import unsupported

_CASES_TO_CONFIRM: Final = 3
_MAX_HANGS: Final = 10
_QUIET_ROUNDS: Final = 3
_MAX_ROUNDS: Final = 20
_TOO_MANY_TO_GO_QUIET: Final = 20


class Campaign:
    """`report` holds all that was found however `run` ends."""

    def __init__(self, settings: Settings, listener: Callable[[Event], None] = lambda event: None) -> None:
        self._started = time.time()
        self._settings = settings
        self._emit = listener
        self._deadline = self._started + settings.seconds if settings.seconds else None
        self._interrupted = False
        self._hangs = 0
        folder = settings.baseline
        self._baseline = load_baseline(folder, may_be_new=settings.update_baseline) if folder else Baseline()
        # Before the adapter is used, and holds caches and connections.
        self._for_workers = pickled(settings) if settings.workers > 1 or settings.scheduler else b""
        bench = self._bench = Workbench(settings)
        try:
            self._baseline.require_engine(bench.adapter.name)
        except UsageError:
            bench.close()
            raise
        self._ledger = Ledger(bench.examiner, listener, bench.threads)
        self.report = Report(
            bench.adapter.name,
            bench.adapter.version,
            bench.capabilities,
            settings.engine_options(),
            bench.examiner.invariants,
            settings.seed,
            unfinished="the campaign did not finish",
        )

    def interrupt(self) -> None:
        """Drop the cases under way, keep all that was found, and stop. In a signal handler, call it last."""
        self._interrupted = True
        self._bench.interruption.request()

    @collecting_less()
    def run(self) -> Report:
        settings, report = self._settings, self.report
        try:
            self._emit(Started(report.engine, report.version, settings.seed, settings.case_limit, settings.seconds))
            with suppress(Interrupted):
                smoke_test(self._bench.examiner)
            self._replay_baseline()
            if not self._interrupted:
                with closing(start_workers(self._bench, self._for_workers)) as workers:
                    self._search_in_rounds(Search(workers, self._bench.adapter.concurrency, self._should_stop))
        finally:
            self._wind_up()
        if self._interrupted:
            report.unfinished = "the campaign was interrupted"
        else:
            report.unfinished = f"the campaign stopped after {self._hangs} cases hung" if self._gave_up else None
        if settings.baseline and settings.update_baseline and not self._interrupted:
            outdated = [known.path for known in report.baseline if known.stale]
            save_baseline(settings.baseline, report.engine, report.capabilities, self._ledger.findings, outdated)
            report.baseline_updated = True
        return report

    def _wind_up(self) -> None:
        """After an error or an interruption, the leads that still wait become findings as they are."""
        with closing(self._bench):
            self._bench.interruption.request()
            try:
                self._ledger.settle()
            finally:
                self.report.seconds = time.time() - self._started
                self._settle_findings()

    def is_new_bug(self, finding: Finding) -> bool:
        return self._rare_variant_of(finding) is None

    def _rare_variant_of(self, finding: Finding) -> Replayed | None:
        """A known bug has a long tail of rare symptoms, which no baseline holds in full. A new bug shows again."""
        if self._settings.update_baseline or not finding.found_at:
            return None
        is_same = could_explain if finding.failing_cases < _CASES_TO_CONFIRM else same_but_for_container
        return next((one for one in self.report.baseline if one.finding and is_same(one.finding, finding)), None)

    def _settle_findings(self) -> None:
        self.report.findings = group([*filter(self.is_new_bug, self._ledger.findings)])
        for finding in self._ledger.findings:
            if known := self._rare_variant_of(finding):
                known.rare_variants.append(finding)

    @property
    def _gave_up(self) -> bool:
        return self._hangs >= _MAX_HANGS

    def _should_stop(self) -> bool:
        return self._interrupted or self._gave_up or (self._deadline is not None and time.time() > self._deadline)

    def _known(self) -> tuple[KnownBug, ...]:
        pairs = zip(self._baseline.cases, self.report.baseline, strict=True)
        # A stale bug keeps its place, so that indexes match, but waives nothing.
        return tuple(KnownBug(frozenset(), frozenset()) if now.stale else known.bug for known, now in pairs)

    def _replay_baseline(self) -> None:
        if self._baseline.abilities:
            self.report.vanished = vanished(self._baseline.abilities, self._bench.capabilities)
        examinations = [self._replay(known) for known in self._baseline.cases]
        result = BatchResult()
        for examination in filter(None, examinations):
            self._bench.tally(result, 0, examination, self._known())
        self._ledger.consider(result.suspects)

    def _replay(self, known: KnownCase) -> Examination | None:
        examiner, drawn = self._bench.examiner, Drawn.of(known.case)
        replayed = Replayed(known.path, known.signature.invariant, None, None)
        self.report.baseline.append(replayed)
        if reason := unsupported(known.case, drawn.expected, examiner.capabilities):
            replayed.stale = f"can no longer run: {reason}"
            return None
        if all(invariant.name != replayed.invariant for invariant in examiner.invariants):
            return None
        for _ in range(3):
            try:
                examination = examiner.examine(drawn)
            except Interrupted:
                return None
            if violation := examination.shows(known.signature):
                replayed.finding = Finding.unshrunk(examination, violation, 0, "flaky" if known.flaky else "steady")
                replayed.finding.bug = known.bug
                return examination
        if not known.flaky:
            replayed.stale = "now fails in another way" if examination.violations else "now passes"
        return examination

    def _search_in_rounds(self, search: Search) -> None:
        """A gate is one round. To update a baseline, go on behind the bugs found until rounds bring nothing new."""
        size = sys.maxsize // 2 if self._settings.case_limit is None else self._settings.case_limit
        quiet, learnt = 0, tuple[KnownBug, ...]()
        for number in range(_MAX_ROUNDS):
            start = 1 + number * size
            numbers = range(start, start + size)
            self._search(search, Batch(numbers, self._known() + learnt, self._deadline, seek=number % 2 == 1))
            before, learnt = learnt, tuple(finding.bug for finding in self._ledger.findings)
            quiet = quiet + 1 if learnt == before else 0
            enough = quiet == _QUIET_ROUNDS or (number >= _QUIET_ROUNDS and len(learnt) > _TOO_MANY_TO_GO_QUIET)
            if enough or not (self._settings.update_baseline and learnt) or self._should_stop():
                return

    def _search(self, search: Search, whole: Batch) -> None:
        report, deaths = self.report, len(search.deadly)
        for result in search.results(whole):
            for number in search.deadly[deaths:]:
                self._record_death(number, whole)
            deaths = len(search.deadly)
            report.cases += result.cases
            report.coverage.merge(result.coverage)
            for index, known in enumerate(report.baseline):
                known.waived += result.waived[index]
            self._hangs += result.hangs
            self._emit(Progressed(report.cases))
            self._ledger.consider(result.suspects)
        self._ledger.settle()

    def _record_death(self, number: int, batch: Batch) -> None:
        """Not shrunk, since running the case here would take this process down too."""
        drawn = self._bench.draw(number, batch)
        history = History([Turn(Request(0), [], Breakdown("crash", "ProcessExit: the case kills its worker process"))])
        evidence = Evidence(drawn.case, drawn.expected, history, self._bench.capabilities)
        examination = Examination(drawn, evidence, judge(evidence))
        self.report.cases += 1
        self._ledger.settle()
        self._ledger.add(Finding.unshrunk(examination, examination.violations[0], number))
