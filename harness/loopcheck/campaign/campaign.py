"""The one path that the command line, pytest and the library share. It decides, and runs no engine code itself."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, Final

from loopcheck.baseline.folder import Baseline, SavedCase, abilities, load_baseline, save_baseline, vanished
from loopcheck.baseline.known import KnownBug, replay_saved, resemblance, waiving
from loopcheck.baseline.memory import Memory
from loopcheck.campaign.events import Event, Found, Progressed, Started
from loopcheck.campaign.investigations import Investigations
from loopcheck.campaign.report import Comparison, Report
from loopcheck.campaign.scan import Failure, Scan
from loopcheck.campaign.search import Search
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.update import closing_checks
from loopcheck.campaign.workbench import Build, Workbench
from loopcheck.campaign.workers import ClusterLost, Job, Workers, job_for, start_workers
from loopcheck.campaign.workers.job import Result
from loopcheck.diagnosis.finding import Finding, grouped
from loopcheck.diagnosis.investigation import Lead, leading
from loopcheck.diagnosis.smoke import SmokeHang
from loopcheck.invariants import Signature
from loopcheck_strategies.grammar import Drawn

_MAX_DEFAULT_WORKERS: Final = 8
_MAX_IDLING_WORKERS: Final = 32
_MAX_STALLS: Final = 10
_MAX_SIGNATURES: Final = 100


class _CutShort(Exception):
    pass


class Campaign:
    """`report` holds all that was found, however `run` ends."""

    _workers: Workers

    def __init__(self, settings: Settings, listener: Callable[[Event], None] = lambda event: None) -> None:
        self._started = time.time()
        self._settings = settings
        self._emit = listener
        self._interrupted = False
        self._stalls = self._new_stalls = 0
        self._signatures: set[Signature] = set()
        folder = settings.baseline
        self._baseline = load_baseline(folder, may_be_new=settings.update_baseline) if folder else Baseline()
        self._memory = Memory()
        self._went_through: Drawn | None = None
        self.report = Report.before_the_campaign(settings)

    def interrupt(self) -> None:
        """Drop the cases under way, keep all that was found, and stop. Any thread or signal handler may call it."""
        self._interrupted = True

    def run(self) -> Report:
        try:
            try:
                self._run_on(self._settings)
            except SmokeHang:
                if not self._settings.may_not_survive_a_fork:
                    raise
                self.report.supervised = False
                self._run_on(replace(self._settings, workers=0))
        except (_CutShort, ClusterLost) as reason:
            self.report.unfinished = str(reason)
        finally:
            self.report.seconds = time.time() - self._started
        return self.report

    def _run_on(self, settings: Settings) -> None:
        with closing(start_workers(settings)) as self._workers:
            self._meet_the_engine()
            findings = self._search()
            if settings.baseline and settings.update_baseline and not self.report.shortfall:
                self._update_baseline(findings)

    def _meet_the_engine(self) -> None:
        settings, report = self._settings, self.report
        [(build, base)] = self._gather([job_for(Workbench.introduce, None)])
        self._baseline.require_engine(build.name)
        report.engine, report.version, report.capabilities = build.name, build.version, build.capabilities
        self._emit(Started(build.name, build.version, settings.seed, settings.case_limit, settings.seconds))
        self._gather([job_for(Workbench.smoke_test, None)])
        self._workers.grow_to(_workers_for(settings, build, base or build))
        if base:
            report.comparison = Comparison(f"{base.name} {base.version}")
        if before := abilities(base.capabilities) if base else self._baseline.abilities:
            report.vanished = vanished(before, build.capabilities)
        report.baseline = self._gather(job_for(_replay, saved) for saved in self._baseline.cases)

    def _search(self) -> list[Finding]:
        settings, report = self._settings, self.report
        deadline = self._started + settings.seconds if settings.seconds else None
        self._leads = Investigations(self._workers, self._emit, self._found, shrink_all=settings.update_baseline)
        self._cases = Search(self._workers, settings.case_limit, deadline, self._take)
        self._stopped: str | None = None
        try:
            for bug in report.baseline:
                if examination := bug.examination:
                    self._follow_unwaived(Lead(0, examination, cause) for cause in examination.causes)
            self._work(self._cases.feed)
            report.unfinished = self._stopped
        finally:
            self._cases.flush()
            findings = self._leads.conclude(report.comparison.tally.signatures if report.comparison else set())
            for finding in findings:
                finding.resembles = resemblance(report.baseline, finding)
            report.findings = grouped(findings)
        return findings

    def _take(self, scan: Scan) -> None:
        report = self.report
        report.cases += scan.cases
        report.coverage.merge(scan.coverage)
        if report.comparison:
            report.comparison.tally.merge(scan.base)
        self._memory.merge(scan.memory)
        self._went_through = self._went_through or scan.went_through
        for failure in scan.failures:
            is_new = self._follow_unwaived(failure.leads)
            if not self._settings.update_baseline:
                self._new_stalls += is_new and failure.examination.evidence.history.stalled
                if not is_new:
                    self._follow_what_is_new_to(failure)
        # A known hang must not end the gate, or it could never be green. Only one that is everywhere does.
        self._stalls += scan.stalls
        shares = ((self._new_stalls, 0.1), (self._stalls, 0.5))
        if any(stalls >= max(_MAX_STALLS, share * report.cases) for stalls, share in shares):
            self._stop(f"the campaign stopped after {self._stalls} cases hung or ran out of memory")

    def _follow_unwaived(self, leads: Iterable[Lead]) -> bool:
        """Whether there were any."""
        followed = False
        for lead in leads:
            if bug := waiving(self.report.baseline, lead.pattern):
                bug.waived += bool(lead.number)
            else:
                self._leads.follow(lead)
                followed = True
        return followed

    def _follow_what_is_new_to(self, failure: Failure) -> None:
        news = self._baseline.memory.news_in(failure.examination)
        self.report.unremembered += news is None
        for violation in leading(news or []):
            known = [pattern for bug in self.report.baseline for pattern in bug.patterns]
            self._leads.follow_change(Lead(failure.number, failure.examination, violation), known)

    def _found(self, finding: Finding) -> None:
        self._emit(Found(finding))
        self._signatures.add(finding.signature)
        if len(self._signatures) == _MAX_SIGNATURES:
            self._stop(f"the campaign stopped after {_MAX_SIGNATURES} findings")

    def _stop(self, reason: str) -> None:
        self._stopped = reason
        self._cases.stop()

    def _update_baseline(self, findings: list[Finding]) -> None:
        report, folder = self.report, self._settings.baseline
        assert folder is not None
        objections = self._gather(closing_checks(self._went_through, report.baseline, findings))
        if objection := next(filter(None, objections), None):
            raise _CutShort(objection)
        self._memory.merge(self._baseline.memory)
        outdated = [bug.saved.path for bug in report.baseline if bug.stale]
        save_baseline(folder, report.engine, report.capabilities, self._memory, findings, outdated)
        report.baseline_updated = True

    def _gather(self, jobs: Iterable[Job[Any, Result]]) -> list[Result]:
        results: dict[int, Result] = {}
        for number, job in enumerate(jobs):
            self._workers.submit(job, partial(results.__setitem__, number))
        self._work(lambda: None)
        return [results[number] for number in sorted(results)]

    def _work(self, feed: Callable[[], None]) -> None:
        while not self._interrupted:
            feed()
            if self._workers.idle:
                return
            self._workers.poll()
            self._emit(Progressed(self.report.cases))
        raise _CutShort("the campaign was interrupted")


def _workers_for(settings: Settings, build: Build, base: Build) -> int:
    """Without a number from the user, as many as keep the cores busy, if that is safe for both builds."""
    if settings.workers is not None:
        return max(settings.workers, min(settings.workers * build.concurrency, _MAX_IDLING_WORKERS))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    busy = min(cores, _MAX_DEFAULT_WORKERS) if build.isolated and base.isolated else 1
    return max(busy, min(build.concurrency, _MAX_IDLING_WORKERS))


def _replay(bench: Workbench, saved: SavedCase) -> KnownBug:
    return replay_saved(bench.examiner, saved)
