import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import misbehaving
import pytest

from loopcheck import Engine, InvalidCase, UsageError, run
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.baseline.folder import load_baseline
from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.settings import Settings
from loopcheck.reporting import narrative
from loopcheck.reporting.remarks import remarks
from shorthand import loopcheck_command

KNOWN = "iteration-writes-lost"


def gate(baseline, *faults, **settings):
    return run(Engine(faults=faults), baseline=baseline, **{"cases": 200} | settings)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "known"
    assert gate(folder, KNOWN, update_baseline=True).verdict == "pass"
    return folder


@pytest.fixture
def baseline(made, tmp_path):
    return shutil.copytree(made, tmp_path / "known")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_known_bug_alone_is_green(baseline):
    before = contents(baseline)
    report = gate(baseline, KNOWN)
    assert (report.verdict, report.findings) == ("pass", [])
    assert {result.name: result.status for result in report.invariants}["variable-preserved"] == "known"
    assert contents(baseline) == before


def test_the_gate_runs_the_cases_of_a_run_without_a_baseline(baseline):
    assert gate(baseline, KNOWN).coverage == gate(None, KNOWN).coverage


def test_on_another_seed_triggers_alone_waive_and_the_report_says_so(baseline):
    report = gate(baseline, KNOWN, seed=1)
    assert report.unremembered > 0
    assert any("does not remember" in remark for remark in remarks(report))
    patterns = [pattern for known in report.baseline for pattern in known.patterns]
    assert not [one for one in report.shrunk_cases if any(pattern.covers(one.pattern) for pattern in patterns)]


def test_an_update_on_another_seed_forgets_nothing(baseline):
    gate(baseline, KNOWN, seed=1, update_baseline=True)
    reports = [gate(baseline, KNOWN, seed=seed) for seed in (0, 1)]
    assert [(report.verdict, report.unremembered) for report in reports] == [("pass", 0), ("pass", 0)]


def test_deleting_a_case_stops_accepting_its_bug(baseline):
    for path in baseline.glob("*-*.json"):
        path.unlink()
    assert gate(baseline, KNOWN).verdict == "fail"


class BlindAfterARestore(ReferenceAdapter):
    def open(self, workflow, probe, options, saved):
        blind = SimpleNamespace(
            clock=probe.clock, task=lambda step, saw, lane: probe.task(step, [...] * len(saw), lane)
        )
        return super().open(workflow, blind if saved else probe, options, saved)


def test_a_gross_regression_fails_beside_many_known_bugs(tmp_path):
    gate(tmp_path, "fastgpt-4.16", update_baseline=True)
    assert gate(tmp_path, "fastgpt-4.16").verdict == "pass"
    assert run(BlindAfterARestore(["fastgpt-4.16"]), baseline=tmp_path, cases=200).verdict == "fail"


def test_the_triggers_of_two_known_bugs_are_not_merged(tmp_path):
    two = ("falsy-outputs-dropped", "join-before-answer")
    gate(tmp_path, *two, update_baseline=True)
    report = gate(tmp_path, *two, "inner-outputs-lost", seed=1)
    assert report.verdict == "fail"
    assert any("a read of a falsy value" in narrative.hint(one) for one in report.shrunk_cases)


class LosesTheIndex(ReferenceAdapter):
    """Hides an index of 0 from the tasks that `chosen` picks by their step."""

    def __init__(self, chosen):
        super().__init__()
        self.chosen = chosen

    def open(self, workflow, probe, options, saved):
        def task(step, saw, lane):
            lost = [... if value == 0 and self.chosen(steps[step]) else value for value in saw]
            return probe.task(step, lost, lane)

        steps = {step.id: step for step in workflow.steps()}
        return super().open(workflow, SimpleNamespace(clock=probe.clock, task=task), options, saved)


def test_a_new_bug_with_a_known_signature_and_trigger_fails_by_memory(tmp_path):
    """No trait tells a task's points, so only the memory can tell these two apart."""
    before, after = LosesTheIndex(lambda task: task.points < 9), LosesTheIndex(lambda task: True)
    for seed in (1, 2, 0):
        run(before, baseline=tmp_path, update_baseline=True, cases=150, seed=seed)
    assert run(before, baseline=tmp_path, cases=150).verdict == "pass"
    report = run(after, baseline=tmp_path, cases=150)
    assert report.verdict == "fail"
    assert any("did not show this when the baseline was made" in narrative.hint(one) for one in report.shrunk_cases)


@pytest.mark.parametrize("outage", [range(10**9), range(400, 10**9), range(6), range(300, 700)], ids=str)
def test_an_outage_during_an_update_changes_nothing(baseline, outage):
    before = contents(baseline)
    report = run(misbehaving.Down([KNOWN], outage), baseline=baseline, update_baseline=True, cases=300)
    assert (report.verdict, contents(baseline)) == ("inconclusive", before)


def test_an_update_that_tests_too_little_or_is_interrupted_changes_nothing(baseline):
    before = contents(baseline)
    assert gate(baseline, update_baseline=True, cases=1).verdict == "inconclusive"
    campaign = Campaign(
        Settings(baseline=baseline, update_baseline=True), lambda _: campaign.report.cases > 50 and campaign.interrupt()
    )
    assert (campaign.run().verdict, contents(baseline)) == ("inconclusive", before)


def test_a_gate_on_an_engine_that_is_down_is_inconclusive(baseline):
    report = run(misbehaving.Down([KNOWN]), baseline=baseline, cases=50)
    assert (report.verdict, report.coverage.pauses) == ("inconclusive", 0)
    assert report.shortfall.startswith("the engine took none of")


def test_a_new_bug_with_the_same_signature_is_not_masked(baseline):
    report = gate(baseline, KNOWN, "answer-replaces-input")
    assert report.verdict == "fail"
    assert {finding.signature for finding in report.findings} & {known.finding.signature for known in report.baseline}


def test_a_new_bug_in_a_case_with_a_known_one_is_not_masked(tmp_path):
    gate(tmp_path, "paused-iteration-unrecorded", update_baseline=True, cases=40)
    report = gate(tmp_path, "paused-iteration-unrecorded", "waiting-time-counted", cases=1)
    assert "seconds-too-high" in {finding.violation.symptom for finding in report.findings}


def test_a_fixed_bug_is_stale_until_the_baseline_is_updated(baseline):
    (baseline / "notes.txt").write_text("mine")
    report = gate(baseline)
    assert (report.verdict, report.findings) == ("fail", [])
    assert all(problem.endswith("now passes") for problem in report.stale)
    assert gate(baseline, update_baseline=True).verdict == "pass"
    assert sorted(contents(baseline)) == ["baseline.json", "notes.txt"]
    assert gate(baseline).verdict == "pass"


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        (lambda had: {"features": had.features - {"batch"}}, "batch"),
        (lambda had: {"options": {}}, 'option repeat="back-edge"'),
        (lambda had: {"never_inside": {**had.never_inside, "if": {"ask"}}}, "ask inside if"),
        (lambda had: {"limits": {"iterations": 100}}, "iterations over 100"),
        (lambda had: {"never_values": {"nul"}}, "nul values"),
    ],
)
def test_a_vanished_capability_fails_the_gate(baseline, change, lost):
    adapter = ReferenceAdapter([KNOWN])
    adapter.capabilities = replace(adapter.capabilities, **change(adapter.capabilities))
    report = run(adapter, baseline=baseline, cases=0)
    assert report.verdict == "fail"
    assert lost in report.vanished


def test_a_baseline_is_for_one_engine(baseline):
    with pytest.raises(UsageError, match="is for the engine 'reference', not 'other'"):
        load_baseline(baseline).require_engine("other")


def test_the_same_engine_may_come_at_another_version_or_through_exec(baseline):
    newer = ReferenceAdapter([KNOWN])
    newer.version = "99"
    served = Engine(command=shlex.join(loopcheck_command("serve", "--fault", KNOWN)))
    assert [run(engine, baseline=baseline, cases=20).verdict for engine in (newer, served)] == ["pass", "pass"]


def test_a_baseline_of_format_1_still_works():
    report = gate(Path(__file__).parent / "baseline-format-1", "cumulative-wrapper")
    assert (report.verdict, report.stale) == ("pass", [])
    assert sum(known.waived for known in report.baseline) > 0


def test_a_missing_baseline_is_an_error_not_a_pass(tmp_path):
    with pytest.raises(UsageError, match="make one with --update-baseline"):
        gate(tmp_path / "typo")


def test_updating_never_takes_over_a_folder_of_other_files(tmp_path):
    (tmp_path / "package.json").write_text("{}")
    with pytest.raises(UsageError, match="name a new or empty folder"):
        gate(tmp_path, update_baseline=True)


def test_a_newer_format_is_refused_by_name(baseline):
    manifest = baseline / "baseline.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 3}))
    with pytest.raises(InvalidCase, match=r"baseline\.json has format 3"):
        gate(baseline, KNOWN)


@pytest.mark.parametrize("update", [False, True])
def test_another_engine_runs_nothing_and_leaves_the_baseline_alone(baseline, update):
    before, adapter = contents(baseline), ReferenceAdapter()
    adapter.name, adapter.open = "other", None
    with pytest.raises(UsageError, match="is for the engine 'reference', not 'other'"):
        run(adapter, baseline=baseline, update_baseline=update)
    assert contents(baseline) == before


def test_a_stored_trigger_or_signature_that_the_case_does_not_bear_out_waives_nothing(tmp_path):
    """Format 1 widened both when it merged cases."""
    folder = shutil.copytree(Path(__file__).parent / "baseline-format-1", tmp_path / "known")
    [path] = folder.glob("no-double-count-*.json")
    document = json.loads(path.read_text())
    document["finding"]["trigger"] = ["pause"]
    document["finding"]["signatures"].append(
        {"invariant": "variable-preserved", "symptom": "lost", "step_kind": "task"}
    )
    path.write_text(json.dumps(document))
    assert gate(folder, "cumulative-wrapper").verdict == "pass"
    assert gate(folder, "cumulative-wrapper", "inner-outputs-lost").verdict == "fail"
