import json
import re
import shlex
import signal
import subprocess
import sys

import pytest

import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.invariants import BUILT_IN
from shorthand import loopcheck_command

pytest_plugins = ["pytester"]

INVARIANTS = [invariant.name for invariant in BUILT_IN]
PLUGINS = ("-p", "loopcheck.pytest_plugin")
HEADER = """
import dataclasses, os, pathlib, pytest
import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter

class Mine(ReferenceAdapter):
    isolated = False

    def __init__(self, *faults, without=()):
        super().__init__(faults)
        self.capabilities = dataclasses.replace(self.capabilities, features=self.capabilities.features - {*without})

class Logging(Mine):
    def open(self, *arguments):
        with open("opened.log", "a") as log:
            print(os.getpid(), file=log)
        return super().open(*arguments)
"""


class Project:
    def __init__(self, pytester):
        self.pytester, self.path = pytester, pytester.path

    def write(self, *lines):
        (self.path / "tests").mkdir(exist_ok=True)
        (self.path / "tests/test_mine.py").write_text("\n".join([HEADER, *lines, ""]))

    def run(self, *options):
        """The exit code, and each item's outcome and text by the part of its id in brackets."""
        recorder = self.pytester.inline_run(*PLUGINS, *options)
        self.outcomes, self.texts = {}, {}
        for report in recorder.getreports("pytest_runtest_logreport"):
            if report.when == "call" or not report.passed:
                name = report.nodeid.partition("[")[2][:-1]
                outcome = "error" if report.when != "call" else report.outcome
                self.outcomes[name] = "xfailed" if hasattr(report, "wasxfail") else outcome
                self.texts[name] = getattr(report, "wasxfail", report.longreprtext)
        self.collection_errors = "".join(report.longreprtext for report in recorder.getfailedcollections())
        return recorder.ret

    def named(self, outcome):
        return [name for name, got in self.outcomes.items() if got == outcome]

    def report(self, folder="out"):
        return json.loads((self.path / folder / "report.json").read_bytes())

    def opened(self):
        log = self.path / "opened.log"
        processes = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return processes


@pytest.fixture
def project(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    pytester.makepyprojecttoml("[tool.pytest.ini_options]\n[tool.loopcheck]\ncases = 30")
    return Project(pytester)


@pytest.fixture
def with_baseline(project):
    project.write('TestMine = loopcheck.suite(Mine("cumulative-wrapper"), baseline="known")')
    assert project.run("--loopcheck-update-baseline") == 0
    return [path.name for path in (project.path / "tests/known").glob("no-double-count-*.json")]


def test_one_campaign_gives_an_item_for_each_invariant(project):
    project.write("TestMine = loopcheck.suite(Logging())")
    assert project.run() == 0
    assert project.named("passed") == INVARIANTS
    for_all = project.opened()
    assert project.run("-k", "no-restart") == 0
    assert project.outcomes == {"no-restart": "passed"}
    assert len(project.opened()) == len(for_all)


def test_collecting_runs_no_case(project):
    project.write("any_name = loopcheck.suite(Logging())")
    result = project.pytester.runpytest(*PLUGINS, "--collect-only", "-q")
    assert result.outlines[:9] == [f"tests/test_mine.py::any_name::test_engine[{name}]" for name in INVARIANTS]
    assert project.opened() == []


def test_not_applicable_is_a_skip_with_its_reason(project):
    project.write('TestMine = loopcheck.suite(Mine(without=["pending-view"]))')
    assert project.run() == 0
    assert project.named("skipped") == ["honest-pending"]
    assert "not applicable: the adapter declares none of: pending-view" in project.texts["honest-pending"]


def test_a_finding_fails_with_a_bug_report_whose_command_replays_it(project):
    project.write('TestMine = loopcheck.suite(Mine("cumulative-wrapper"))')
    assert project.run() == 1
    assert project.named("failed") == ["no-double-count"]
    text = project.texts["no-double-count"]
    assert re.match(r"no-double-count: .*The total of points.*Workflow.*Conversation.*Replay", text, re.DOTALL)
    program, *arguments = shlex.split(text.splitlines()[-1])
    assert (program, project.run(*arguments)) == ("pytest", 1)
    assert "The total of points" in project.texts[project.named("failed")[0]]
    project.write("TestMine = loopcheck.suite(Mine())")
    assert project.run(*arguments) == 0
    assert list(project.outcomes.values()) == ["passed"]


def test_the_findings_are_those_of_the_library(project):
    project.write('TestMine = loopcheck.suite(Mine("falsy-outputs-dropped"), seed=3)')
    project.run("--loopcheck-out", "out")
    findings = loopcheck.run(ReferenceAdapter(["falsy-outputs-dropped"]), cases=30, seed=3).findings
    assert [found["case"] for found in project.report()["findings"]] == [f"cases/{f.file_name()}" for f in findings]
    assert "pytest tests/test_mine.py::TestMine --loopcheck-replay out/" in project.report()["findings"][0]["replay"]


def test_a_known_bug_is_an_xfail(project, with_baseline):
    assert project.run("--loopcheck-seed", "0") == 0
    assert project.named("xfailed") == ["no-double-count", *with_baseline]
    assert "The total of " in project.texts[with_baseline[0]]


def test_a_new_bug_fails_beside_a_known_one(project, with_baseline):
    project.write('TestMine = loopcheck.suite(Mine("cumulative-wrapper", "inner-outputs-lost"), baseline="known")')
    assert project.run() == 1
    assert "variable-preserved" in project.named("failed")


def test_a_stale_entry_fails_until_the_baseline_is_updated(project, with_baseline):
    project.write('TestMine = loopcheck.suite(Mine(), baseline="known")')
    assert project.run() == 1
    assert project.named("failed") == with_baseline
    assert "now passes" in project.texts[with_baseline[0]]
    assert project.run("--loopcheck-update-baseline") == 0
    assert project.run() == 0
    assert project.named("passed") == [*INVARIANTS, "baseline.json"]


def test_a_vanished_capability_fails(project, with_baseline):
    project.write('TestMine = loopcheck.suite(Mine("cumulative-wrapper", without=["batch"]), baseline="known")')
    assert project.run() == 1
    assert "no longer has batch" in project.texts["baseline.json"]


def test_inconclusive_is_never_green(project):
    project.write("TestMine = loopcheck.suite(Mine())")
    assert project.run("--loopcheck-cases", "0") == 1
    assert project.named("failed") == INVARIANTS
    assert project.texts["no-restart"].startswith("inconclusive: only 0 pauses")


def test_a_broken_adapter_is_an_error_and_is_tried_once(project):
    project.write(
        "class Broken(Logging):",
        "    def open(self, *arguments): return super().open(*arguments).no_such_thing",
        "TestMine = loopcheck.suite(Broken())",
    )
    assert project.run() == 1
    assert project.named("error") == INVARIANTS
    assert "no_such_thing" in project.texts["run-isolation"]
    assert len(project.opened()) == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("Mine", "an instance of an Adapter"),
        ("Mine(), case=5", "no keyword 'case'"),
        ("Mine(), cases=-1", "cases must be 0 or more"),
        ("Mine(), baseline='nowhere'", "make one with --loopcheck-update-baseline"),
        ("Mine(), invariants=['no-such']", "'no-such' is not one of the invariants"),
    ],
)
def test_bad_arguments_stop_collection(project, arguments, complaint):
    project.write(f"TestMine = loopcheck.suite({arguments})")
    assert project.run() == pytest.ExitCode.INTERRUPTED
    assert complaint in project.collection_errors


def test_an_adapter_that_cannot_be_made_leaves_no_green_report(project):
    project.write("TestMine = loopcheck.suite(Mine())")
    project.run("--loopcheck-out", "out")
    project.run("--loopcheck-out", "out", "--collect-only")
    assert project.report()["verdict"] == "pass"
    project.write('TestMine = loopcheck.suite(Mine("no-such-fault"))')
    assert project.run("--loopcheck-out", "out") == pytest.ExitCode.INTERRUPTED
    assert not (project.path / "out/report.json").exists()


def test_options_win_over_keywords_which_win_over_the_configuration(project):
    project.pytester.makepyprojecttoml('[tool.loopcheck]\ncases = 21\nseed = 1\nout = "out"\nbaseline = "nowhere"')
    project.write("TestMine = loopcheck.suite(seed=2, baseline=None)")
    project.run()
    assert (project.report()["cases"], project.report()["seed"]) == (21, 2)
    project.run("--loopcheck-cases", "22", "--loopcheck-seed", "0")
    assert (project.report()["cases"], project.report()["seed"]) == (22, 0)


def test_a_baseline_is_found_from_any_folder(project, with_baseline, monkeypatch):
    monkeypatch.chdir(project.path / "tests")
    assert project.run() == 0
    assert set(with_baseline) <= set(project.named("xfailed"))


def test_several_suites_keep_their_reports_and_baselines_apart(project):
    project.write("TestGood = loopcheck.suite(Mine())", 'TestBad = loopcheck.suite(Mine("cumulative-wrapper"))')
    project.run("--loopcheck-out", "out")
    verdicts = [project.report(f"out/tests-test_mine-py-{name}")["verdict"] for name in ("TestGood", "TestBad")]
    assert verdicts == ["pass", "fail"]
    assert project.run("--loopcheck-baseline", "shared", "--loopcheck-update-baseline") == 1
    assert "several campaigns would update" in project.texts["no-restart"]
    assert not (project.path / "shared").exists()


def test_each_value_of_a_users_fixture_gets_a_campaign(project):
    project.write(
        "class Late(Mine):",
        "    def open(self, *arguments): return self.now.open(*arguments)",
        '@pytest.fixture(autouse=True, params=[(), ("cumulative-wrapper",)], ids=["good", "bad"])',
        "def engine(request): Late.now = Mine(*request.param)",
        "class TestMine(loopcheck.suite(Late())):",
        "    def test_of_my_own(self): pass",
    )
    assert project.run() == 1
    assert project.named("failed") == ["no-double-count-bad"]


def test_worker_processes_find_an_adapter_of_the_test_file(project):
    project.write('TestMine = loopcheck.suite(Logging("cumulative-wrapper"))')
    result = project.pytester.runpytest_subprocess(*PLUGINS, "--loopcheck-workers", "2")
    result.assert_outcomes(passed=8, failed=1)
    assert len(set(project.opened())) > 1


def test_workers_keep_fixtures_and_need_no_adapter_that_can_be_pickled(project):
    project.write(
        "adapter = Mine()",
        "@pytest.fixture(autouse=True)",
        "def engine(): adapter.open = lambda *arguments: Mine('inner-outputs-lost').open(*arguments)",
        "TestMine = loopcheck.suite(adapter, workers=2)",
    )
    assert project.run("--import-mode=importlib") == 1
    assert "variable-preserved" in project.named("failed")


def test_an_engine_that_ends_its_process_fails_one_item(project):
    project.write(
        "class Exiting(Mine):",
        "    def open(self, workflow, probe, options, saved):",
        "        return os._exit(0) if saved else super().open(workflow, probe, options, saved)",
        "TestMine = loopcheck.suite(Exiting(), cases=60)",
    )
    assert project.run() == 1
    assert "the process exited with status 0" in project.texts["right-ending"]
    assert project.run(*shlex.split(project.texts["right-ending"].splitlines()[-1])[1:]) == 1


def test_against_a_base_build(project):
    project.write('TestMine = loopcheck.suite(Mine("inner-outputs-lost"))')
    assert project.run("--loopcheck-against", shlex.join(loopcheck_command("serve"))) == 1
    same = shlex.join(loopcheck_command("serve", "--fault", "inner-outputs-lost"))
    assert project.run("--loopcheck-against", same) == 0
    assert "variable-preserved" in project.named("xfailed")
    assert project.outcomes["capabilities"] == "passed"


def test_under_xdist_one_worker_runs_the_campaign(project):
    project.write('TestMine = loopcheck.suite(Logging("cumulative-wrapper"))')
    result = project.pytester.runpytest_subprocess(*PLUGINS, "-p", "xdist.plugin", "-n", "2", "-v")
    result.assert_outcomes(passed=8, failed=1)
    result.stdout.fnmatch_lines_random(["*gw0*PASSED*", "*gw1*PASSED*", "*2 findings in 30 cases, seed 0*"])
    assert len(set(project.opened())) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_pytest_and_loses_no_finding(project, number):
    project.write(
        "class Signalling(Mine):",
        "    sent = False",
        "    def open(self, *arguments):",
        '        if not self.sent and any(pathlib.Path("out").glob("cases/*.json")):',
        f"            self.sent = True; os.kill(os.getppid(), {number.value})",
        "        return super().open(*arguments)",
        'TestMine = loopcheck.suite(Signalling("cumulative-wrapper"), seconds=600)',
    )
    result = project.pytester.runpytest_subprocess(*PLUGINS, "--loopcheck-out", "out", timeout=120)
    assert result.ret == pytest.ExitCode.INTERRUPTED
    assert project.report()["shortfall"] == "the campaign was interrupted"
    assert project.report()["findings"][0]["invariant"] == "no-double-count"


def test_the_installed_plugin_loads_nothing_else_when_unused(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    assert {name for name in sys.modules if 'loopcheck' in name} == {'loopcheck', 'loopcheck.pytest_plugin'}\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "loopcheck" in done.stdout) == (0, False), done.stdout
