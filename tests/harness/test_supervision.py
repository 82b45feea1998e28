"""Whatever an engine does to its process, the campaign ends by itself with a shrunk finding and whole reports."""

import asyncio
import ctypes
import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from xml.etree import ElementTree

import misbehaving
import psutil
import pytest

from loopcheck import Profile, run
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.settings import Settings
from loopcheck.reporting.remarks import remarks
from loopcheck_strategies.casefile import load_case
from shorthand import cli

# The last classic case answers null, and so no random one needs to.
CLASSICS_ONLY = {"cases": 9}


def throw(error):
    raise error


class Unprintable(Exception):
    def __str__(self):
        raise TypeError


def swallow_every_signal():
    while True:
        with suppress(BaseException):
            time.sleep(100)


def hoard():
    kept = []
    while True:
        kept.append(bytearray(10**7))


def only_finding(folder, adapter, **settings):
    report = run(adapter, out=folder, **CLASSICS_ONLY | settings)
    [finding] = report.findings
    assert (report.exit_code, finding.kind, finding.steps) == (1, "steady", 1)
    [reported] = json.loads((folder / "report.json").read_bytes())["findings"]
    assert load_case(folder / reported["case"]) == finding.case
    assert ElementTree.parse(folder / "junit.xml").find(".//failure") is not None
    assert (folder / "report.html").stat().st_size < 100_000
    return finding.violation


@pytest.mark.parametrize(
    ("misdeed", "words"),
    [
        (sys.exit, "SystemExit"),
        (lambda: os._exit(0), "the process exited with status 0"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "the process was ended by signal 9"),
        (lambda: throw(asyncio.CancelledError()), "CancelledError"),
        (lambda: throw(BaseException("odd")), "BaseException: odd"),
        (lambda: throw(KeyboardInterrupt()), "KeyboardInterrupt"),
        (lambda: throw(ValueError("bad \udc80 name")), "bad \udc80 name"),
        (lambda: throw(ValueError("x" * 10**7)), "ValueError: xxx"),
        (lambda: throw(Unprintable()), "Unprintable"),
    ],
)
def test_a_crash_of_any_kind(tmp_path, misdeed, words):
    violation = only_finding(tmp_path, misbehaving.OnNull(misdeed))
    assert (violation.symptom, words in violation.sentence) == ("crash", True)


@pytest.mark.parametrize(
    "misdeed",
    [
        lambda: ctypes.PyDLL(None).sleep(100_000),  # holds the interpreter's lock, as a loop in C does
        swallow_every_signal,
        lambda: ThreadPoolExecutor(1).submit(threading.Event().wait).result(),
    ],
)
def test_a_hang_of_any_kind(tmp_path, misdeed):
    before = set(psutil.Process().children(recursive=True))
    assert only_finding(tmp_path, misbehaving.OnNull(misdeed), timeout=0.5).symptom == "hang"
    assert set(psutil.Process().children(recursive=True)) <= before


def test_a_session_that_never_closes(tmp_path):
    class Stuck(misbehaving.Meddling):
        def open(self, *arguments):
            self.session = super().open(*arguments)
            return self.session

        def on_resume(self, answers):
            if answers[0].value is None:
                self.session.close = lambda: time.sleep(1000)

    assert only_finding(tmp_path, Stuck(), timeout=0.5).sentence.startswith("The session should have closed, but hung")


def test_runaway_memory(tmp_path):
    violation = only_finding(tmp_path, misbehaving.OnNull(hoard), max_memory=200)
    assert (violation.symptom, "200 MB of memory" in violation.sentence) == ("out-of-memory", True)


def test_a_slow_leak_is_not_blamed_on_a_case():
    class Leaking(misbehaving.Meddling):
        kept = b""

        def on_resume(self, answers):
            self.kept = [self.kept, bytearray(100_000)]
            time.sleep(0.001)

    assert run(Leaking(), cases=300, strategy="small", max_memory=64).verdict == "pass"


def test_a_death_that_does_not_repeat_is_a_flaky_finding(tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(0)

    report = run(misbehaving.OnNull(die_once), cases=100)
    assert (report.cases, [finding.kind for finding in report.findings]) == (100, ["flaky"])


def test_the_findings_of_a_dying_engine_do_not_depend_on_the_workers():
    adapter = misbehaving.OnNull(lambda: os._exit(3))
    one, two = (run(adapter, cases=80, workers=workers) for workers in (1, 2))
    assert [(found.file_name(), found.failing_cases) for found in one.findings] == [
        (found.file_name(), found.failing_cases) for found in two.findings
    ]
    assert (one.cases, one.coverage) == (80, two.coverage)


def test_hangs_in_under_a_tenth_of_the_cases_do_not_stop_a_campaign():
    class SeldomHanging(misbehaving.Meddling):
        def on_resume(self, answers):
            if answers[0].value == "hang":
                time.sleep(1000)

    profile = Profile(max_steps=2, pools={"words": ("hang", "a", "b")})
    report = run(SeldomHanging(), cases=300, timeout=0.2, strategy=profile, corpus=False)
    assert (report.cases, report.unfinished) == (300, None)
    assert [(finding.violation.symptom, finding.failing_cases > 10) for finding in report.findings] == [("hang", True)]


def test_a_campaign_stops_after_ten_hangs():
    class Hanging(misbehaving.Meddling):
        def on_resume(self, answers):
            time.sleep(1000)

    report = run(Hanging(), timeout=0.3, strategy=Profile(max_steps=2), corpus=False)
    assert (report.cases, report.exit_code) == (10, 1)
    assert "stopped after 10 cases hung" in report.unfinished


def test_a_common_hang_can_be_a_known_bug(tmp_path):
    adapter = misbehaving.OnNull(lambda: time.sleep(1000))
    settings = {"baseline": tmp_path, "timeout": 1, "cases": 120, "workers": 4}
    settings["strategy"] = Profile(max_steps=6, pools={"null": (None, "a")})
    assert run(adapter, update_baseline=True, **settings).verdict == "pass"
    report = run(adapter, **settings)
    assert (report.verdict, sum(known.waived for known in report.baseline) > 10) == ("pass", True)


class NoComparison:
    def __eq__(self, other):
        raise ValueError("ambiguous")


def cycle():
    values = []
    values += (values, values)
    return values


@pytest.mark.parametrize("make", [NoComparison, threading.Lock, cycle, lambda: "x" * 10**7, lambda: 10**5000])
def test_a_value_that_cannot_be_compared_shown_or_sent(tmp_path, make):
    class Odd(ReferenceAdapter):
        def open(self, workflow, probe, options, saved):
            def task(step, saw, lane):
                return probe.task(step, [make() if value is False else value for value in saw], lane)

            return super().open(workflow, type("Probe", (), {"clock": probe.clock, "task": task}), options, saved)

    [finding] = run(Odd(), cases=3, out=tmp_path).findings
    assert finding.signature[:2] == ("variable-preserved", "changed")
    assert (tmp_path / "report.html").stat().st_size < 100_000


@pytest.mark.parametrize("source", ["import sys; sys.exit()", "import os; os._exit(0)"])
def test_an_adapter_that_exits_as_it_loads_is_broken(tmp_path, source):
    (tmp_path / "mine.py").write_text(source)
    done = cli("run", "--engine", "mine:A", cwd=tmp_path)
    assert (done.returncode, "could not be loaded" in done.stderr) == (2, True)


def test_a_replay_cannot_be_taken_down_either(tmp_path):
    (tmp_path / "mine.py").write_text("import misbehaving, os\nA = misbehaving.OnNull(lambda: os._exit(0))")
    (tmp_path / "misbehaving.py").symlink_to(misbehaving.__file__)
    cli("run", "--engine", "mine:A", "--cases", 9, cwd=tmp_path)
    [case] = tmp_path.glob(".loopcheck/cases/*.json")
    assert cli("replay", case, "--engine", "mine:A", cwd=tmp_path).returncode == 1


def test_an_adapter_whose_thread_does_not_survive_a_fork_runs_unsupervised():
    class Threaded(ReferenceAdapter):
        def open(self, *arguments):
            return pool.submit(super().open, *arguments).result()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        report = run(Threaded(), cases=30, timeout=1)
    assert report.verdict == "pass"
    assert "ran unsupervised" in next(remarks(report))


def test_an_error_in_closing_the_adapter_is_not_lost(tmp_path):
    source = "from loopcheck.adapters.reference import *\nclass A(ReferenceAdapter):\n    def close(self): 1 / 0"
    (tmp_path / "mine.py").write_text(source)
    done = cli("run", "--engine", "mine:A", "--cases", 20, cwd=tmp_path)
    assert (done.returncode, "ZeroDivisionError" in done.stderr) == (2, True)


@pytest.mark.parametrize(("lost", "seconds"), [("worker", 8), ("scheduler", 600)])
def test_a_lost_dask_cluster_is_inconclusive(lost, seconds):
    from distributed import LocalCluster

    def lose_it(_):
        if campaign.report.cases and not threads:
            threads.append(threading.Thread(target=cluster.close if lost == "scheduler" else lambda: cluster.scale(0)))
            threads[0].start()

    threads = []
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        campaign = Campaign(Settings(seconds=seconds, scheduler=cluster.scheduler_address), lose_it)
        report = campaign.run()
        threads[0].join()
    assert (report.verdict, "Dask" in report.shortfall) == ("inconclusive", True)
