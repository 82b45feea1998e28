import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from loopcheck import Engine, InvalidCase, UsageError, run
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.baseline.folder import load_baseline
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


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_known_bug_alone_is_green_on_other_seeds(baseline, seed):
    before = contents(baseline)
    report = gate(baseline, KNOWN, seed=seed)
    assert (report.verdict, report.findings) == ("pass", [])
    assert {result.name: result.status for result in report.invariants}["variable-preserved"] == "known"
    assert contents(baseline) == before


def test_most_cases_are_steered_away_from_the_known_trigger(baseline):
    without = sum(finding.failing_cases for finding in gate(None, KNOWN, cases=400).findings)
    assert 0 < sum(known.waived for known in gate(baseline, KNOWN, cases=400).baseline) < 0.6 * without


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
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    with pytest.raises(InvalidCase, match=r"baseline\.json has format 2"):
        gate(baseline, KNOWN)


@pytest.mark.parametrize("update", [False, True])
def test_another_engine_runs_nothing_and_leaves_the_baseline_alone(baseline, update):
    before, adapter = contents(baseline), ReferenceAdapter()
    adapter.name, adapter.open = "other", None
    with pytest.raises(UsageError, match="is for the engine 'reference', not 'other'"):
        run(adapter, baseline=baseline, update_baseline=update)
    assert contents(baseline) == before


def test_an_update_learns_the_rare_symptom_of_a_rare_bug(tmp_path):
    report = run(Engine(faults=("stale-resume-state",)), baseline=tmp_path, update_baseline=True)
    (finding,) = report.findings
    assert {one.violation.symptom for one in (finding, *finding.variants)} == {"never-asked", "step-skipped"}
