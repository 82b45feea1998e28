"""Two builds: `--against` and `--resume-with`."""

import itertools
import json
import shlex
from dataclasses import replace

import misbehaving
import pytest

from loopcheck import Engine, engine_errors, examine, run
from loopcheck.adapters.reference import ReferenceAdapter
from shorthand import cli, loopcheck_command

OLD = "fastgpt-4.16"


def served(*faults):
    return shlex.join(loopcheck_command("serve", *(word for fault in faults for word in ("--fault", fault))))


def compare(ours, theirs, cases=150):
    return run(Engine(faults=ours), against=Engine(faults=theirs), cases=cases)


def test_a_buggy_build_is_green_against_itself_and_nothing_is_shrunk():
    report = run(Engine(faults=(OLD,)), against=served(OLD), cases=100)
    assert (report.verdict, report.findings, report.comparison.tally.fixed.total()) == ("pass", [], 0)
    assert report.comparison.tally.old > 20
    assert {result.name: result.status for result in report.invariants}["variable-preserved"] == "known"


@pytest.mark.parametrize("new", ["inner-outputs-lost", "cumulative-wrapper", "cold-booleans-become-numbers"])
def test_a_regression_is_shrunk_to_what_the_base_gets_right(new):
    report = compare((OLD, new), (OLD,), cases=300)
    assert report.verdict == "fail"
    for finding in report.shrunk_cases:
        assert finding.violation.mark not in examine(finding.case, Engine(faults=(OLD,))).marks


@pytest.mark.parametrize("fixed", ["cumulative-wrapper", "snapshot-unloadable", "cold-rows-lost"])
def test_a_fix_is_green_and_counted_though_it_uncovers_old_bugs(fixed):
    report = compare(("falsy-outputs-dropped",), ("falsy-outputs-dropped", fixed))
    assert (report.verdict, report.comparison.tally.fixed.total() > 0) == ("pass", True)


def test_one_bug_in_place_of_another_is_red():
    assert compare(("inner-outputs-lost",), ("unrecognised-loop-pause",)).verdict == "fail"


class Racy(misbehaving.Meddling):
    def __init__(self, period):
        super().__init__()
        self.period, self.resumes = period, itertools.count(1)

    def on_resume(self, answers):
        with engine_errors():
            if next(self.resumes) % self.period == 0:
                raise TimeoutError


def test_a_race_is_old_only_if_the_base_has_it_too():
    assert run(Racy(211), against=Racy(199), cases=150).verdict == "pass"
    report = run(Racy(211), against=ReferenceAdapter(), cases=150)
    assert (report.verdict, report.findings[0].kind) == ("fail", "flaky")


def test_a_lost_capability_is_red_and_a_bug_in_a_new_one_is_new():
    def without_batch(*faults):
        adapter = ReferenceAdapter(faults)
        adapter.capabilities = replace(adapter.capabilities, features=adapter.capabilities.features - {"batch"})
        return adapter

    assert run(without_batch(), against=ReferenceAdapter(), cases=30).stale == ["the adapter no longer has: batch"]
    fault = "batch-keeps-last-answer"
    assert run(ReferenceAdapter([fault]), against=without_batch(fault), cases=200).findings


def test_two_builds_that_are_both_down_are_not_green():
    assert run(misbehaving.Down(), against=misbehaving.Down(), cases=30).verdict == "inconclusive"


def test_the_base_may_be_configured_and_the_option_replaces_a_configured_baseline(tmp_path):
    ours = ("--fault", "inner-outputs-lost", "--cases", 60, "--out", "out")
    (tmp_path / "pyproject.toml").write_text(f"[tool.loopcheck]\nagainst = {json.dumps(served(ours[1]))}")
    assert cli("run", *ours, cwd=tmp_path).returncode == 0
    assert json.loads((tmp_path / "out/report.json").read_bytes())["against"]["old"] > 0
    (tmp_path / "pyproject.toml").write_text('[tool.loopcheck]\nbaseline = "nowhere"')
    assert cli("run", *ours, "--against", served(), cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    ("old", "new", "origin"),
    [
        (["cold-resume-restarts"], served("cold-resume-restarts"), "both"),
        ([], served("cold-resume-restarts"), "new build"),
        (["paused-iteration-unrecorded"], served(), "old build"),
        ([], shlex.join(loopcheck_command("serve", "--engine", "misbehaving:OtherFormat")), "caused by the switch"),
    ],
    ids=["both", "new", "old", "switch"],
)
def test_a_finding_across_an_upgrade_names_the_build_at_fault(monkeypatch, request, old, new, origin):
    monkeypatch.chdir(request.path.parent)
    report = run(ReferenceAdapter(old), resume_with=new, cases=1)
    assert {finding.origin for finding in report.findings} == {origin}
