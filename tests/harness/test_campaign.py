import gc
import os
import threading
import time
from contextlib import ExitStack

import misbehaving
import pytest
from hypothesis import given, settings

import loopcheck
from loopcheck import AdapterError, Engine, UsageError, cases, check, run
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.events import Shrinking
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workbench import Workbench
from loopcheck.contract.requests import Request
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.diagnosis.investigation import Lead, investigate
from loopcheck.execution.history import Breakdown, History, Turn
from loopcheck.execution.runner import Subject, execute
from loopcheck.reporting.narrative import bug_report
from loopcheck_strategies.corpus import CLASSICS
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.workflow import Ask, Repeat
from shorthand import case_of

BUGGY = Engine(faults=("falsy-outputs-dropped", "cumulative-wrapper"))


def essence(report):
    found = [(f.signature, f.found_at, f.failing_cases, f.file_name(), len(f.variants)) for f in report.findings]
    return report.cases, report.coverage.cells, found


@settings(max_examples=150, derandomize=True, deadline=None)
@given(cases())
def test_the_reference_engine_obeys_the_law(case):
    check(case)


def test_a_campaign_on_the_correct_engine_passes_every_invariant():
    report = run(cases=1000, seed=5)
    assert (report.verdict, report.cases, report.findings) == ("pass", 1000, [])
    assert {result.status for result in report.invariants} == {"pass"}
    assert not [gap for gap in report.coverage.gaps(report.capabilities) if " with " not in gap]


@pytest.mark.parametrize("budget", [{"cases": 0}, {"cases": 1}, {"max_steps": 1, "corpus": False}])
def test_too_little_is_inconclusive(budget):
    report = run(**budget)
    assert (report.verdict, report.exit_code) == ("inconclusive", 3)
    assert "pauses inside a loop" in report.shortfall
    assert "pass" not in {result.status for result in report.invariants}


def test_coverage_names_what_a_strategy_never_reaches():
    report = run(cases=100, strategy="sequential", corpus=False)
    assert {"container=parallel", "container=concurrent", "sent=batch"} <= set(
        report.coverage.gaps(report.capabilities)
    )
    assert {result.name: result.status for result in report.invariants}["run-isolation"] == "inconclusive"


def test_a_campaign_goes_on_after_a_finding_and_tells_two_bugs_apart():
    report = run(BUGGY, cases=100)
    assert report.cases == 100
    assert {"variable-preserved", "no-double-count"} <= {finding.invariant for finding in report.findings}
    assert {finding.kind for finding in report.findings} == {"steady"}


def test_a_campaign_leaves_the_cycle_collector_as_it_was():
    before = gc.get_threshold()
    run(cases=1)
    assert gc.get_threshold() == before


def test_selecting_an_invariant():
    report = run(BUGGY, cases=60, invariants=["no-double-count"])
    assert {finding.invariant for finding in report.findings} == {"no-double-count"}
    assert [result.name for result in report.invariants] == ["no-double-count"]


def test_results_do_not_depend_on_workers():
    from distributed import LocalCluster

    alone = essence(run(BUGGY, cases=150, seed=3, workers=1))
    assert [essence(run(BUGGY, cases=150, seed=3, workers=count)) for count in (0, 2)] == [alone, alone]
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster:
        assert essence(run(BUGGY, cases=150, seed=3, scheduler=cluster.scheduler_address)) == alone


@pytest.mark.parametrize("isolated", [False, True])
def test_all_cores_are_used_only_if_the_adapter_says_that_is_safe(tmp_path, monkeypatch, isolated):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(3), raising=False)
    adapter = misbehaving.Meddling()
    adapter.isolated, adapter.on_resume = isolated, lambda _: (tmp_path / str(os.getpid())).touch()
    run(adapter, cases=50)
    assert len(list(tmp_path.iterdir())) == (3 if isolated else 1)


class Idling(ReferenceAdapter):
    concurrency = 4


def test_an_idling_engine_gives_the_same_findings_from_more_workers():
    faults = ["falsy-outputs-dropped", "cumulative-wrapper", "skip-queue-lost"]
    assert essence(run(Idling(faults), cases=150)) == essence(run(ReferenceAdapter(faults), cases=150))


def test_only_the_first_hang_while_shrinking_gets_the_whole_timeout():
    waits = []

    def hang_without_a_loop(drawn, subject):
        if drawn.expected[0].asks and not any(ask.path for ask in drawn.expected[0].asks):
            waits.append(subject.timeout)
            return History([Turn(Request(0), [], Breakdown("hang", "no reply"))])
        return execute(drawn, subject)

    examiner = Examiner(Subject(ReferenceAdapter(["inner-outputs-lost"])), execute=hang_without_a_loop)
    examination = examiner.examine(Drawn.of(CLASSICS[0]))
    assert investigate(examiner, Lead(1, examination, examination.violations[0])).invariant == "variable-preserved"
    assert waits[0] == 30
    assert set(waits[1:]) == {3}


def is_real(finding):
    return loopcheck.examine(finding.case, ReferenceAdapter(["falsy-outputs-dropped"])).shows(finding.signature)


def test_a_failure_that_is_being_shrunk_is_kept_when_the_campaign_is_interrupted():
    settings = Settings(ReferenceAdapter(["falsy-outputs-dropped"]))
    campaign = Campaign(settings, lambda event: isinstance(event, Shrinking) and campaign.interrupt())
    report = campaign.run()
    assert (report.verdict, report.unfinished) == ("fail", "the campaign was interrupted")
    assert all(map(is_real, report.findings))


class HangsInWorkers(misbehaving.Meddling):
    def __init__(self, marker):
        super().__init__(["falsy-outputs-dropped"])
        self.marker, self.parent, self.resumes = marker, os.getpid(), 0

    def on_resume(self, answers):
        self.resumes += 1
        if os.getpid() != self.parent and self.resumes > 400:
            self.marker.touch()
            time.sleep(600)


@pytest.mark.parametrize("on_dask", [False, True])
def test_an_interruption_reaches_hung_workers(tmp_path, on_dask):
    from distributed import LocalCluster

    def interrupt_when_hung():
        while not (tmp_path / "hung").exists():
            time.sleep(0.05)
        campaign.interrupt()

    with ExitStack() as stack:
        where = {"workers": 2}
        if on_dask:
            cluster = LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
            where = {"scheduler": stack.enter_context(cluster).scheduler_address}
        campaign = Campaign(Settings(HangsInWorkers(tmp_path / "hung"), timeout=300, **where))
        threading.Thread(target=interrupt_when_hung, daemon=True).start()
        report = campaign.run()
    assert report.unfinished == "the campaign was interrupted"
    assert "variable-preserved" in {finding.invariant for finding in report.findings}
    assert all(map(is_real, report.findings))


def test_a_crash_is_a_finding_and_its_text_stays_text():
    [finding] = run(misbehaving.CrashesOnFalse(), cases=100).findings
    assert (finding.signature[:2], finding.steps) == (("right-ending", "crash"), 1)
    assert "[bold]" in bug_report(finding)
    assert "\x1b" not in bug_report(finding)


def test_a_failure_that_does_not_come_back_is_flaky_and_still_fails_the_run():
    report = run(misbehaving.CrashesNowAndThen(), cases=30)
    assert (report.verdict, [finding.kind for finding in report.findings]) == ("fail", ["flaky"])


def test_a_single_crash_is_not_blamed_on_a_second_run():
    case = case_of(Repeat("repeat1", 30, (Ask("ask1"),)), second_run=True)
    [violation] = loopcheck.examine(case, misbehaving.CrashesNowAndThen()).causes
    assert violation.signature[:2] == ("right-ending", "crash")


def test_a_failure_that_the_control_shares_is_not_blamed_on_pausing():
    [finding] = run(misbehaving.LosesReplies(), cases=40).findings
    assert (finding.kind, finding.steps) == ("not caused by pausing", 1)


@pytest.mark.parametrize("adapter", [misbehaving.HangsOnFalse(), misbehaving.HangsInThreads()])
def test_a_hang_is_a_finding(adapter):
    from concurrent.futures import ThreadPoolExecutor

    def examine():
        return loopcheck.examine(case_of(Ask("ask1"), answers={"ask1": (False,)}), adapter, timeout=0.2)

    examination = ThreadPoolExecutor().submit(examine).result() if adapter.concurrency > 1 else examine()
    assert [violation.symptom for violation in examination.violations] == ["hang"]


def test_an_adapter_has_its_own_timeout_unless_the_user_gives_one():
    adapter = ReferenceAdapter()
    adapter.timeout = 5
    assert [Workbench(Settings(adapter, timeout=given)).examiner.subject.timeout for given in (None, 30)] == [5, 30]


def test_an_adapters_own_error_is_not_a_finding():
    with pytest.raises(AdapterError, match="AttributeError: a slip in the adapter"):
        run(misbehaving.BrokenAdapter(), cases=5)


def test_an_adapter_that_fails_without_any_pause_is_broken():
    with pytest.raises(AdapterError, match="fails on a workflow that never pauses"):
        run(misbehaving.AlwaysFails(), cases=5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cases": -1}, "cases must be"),
        ({"seconds": float("nan")}, "seconds must be"),
        ({"workers": -1}, "workers must be"),
        ({"max_memory": 1}, "max-memory must be"),
        ({"against": "true", "baseline": "known"}, "takes the place of a baseline"),
        ({"strategy": "nope"}, "not one of the strategies \\(default, "),
        ({"invariants": ["no-restrat"]}, "not one of the invariants \\(no-restart, "),
        ({"strategy": "json:loads"}, "should be a Profile"),
        ({"update_baseline": True}, "name its folder"),
    ],
)
def test_bad_settings(arguments, message):
    with pytest.raises(UsageError, match=message):
        run(**arguments)
