"""The Mastra adapter against the release that tests/adapters/mastra/package.json pins."""

import subprocess
from contextlib import chdir, closing
from dataclasses import replace
from pathlib import Path

import pytest

import loopcheck
from loopcheck import Case
from loopcheck.adapters.mastra import EventedMastraAdapter, MastraAdapter
from loopcheck.adapters.mastra.scope import literal
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.execution.runner import Subject
from loopcheck.reporting.export import export_examined
from loopcheck_strategies.case import Move, Script
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.workflow import Ask, Condition, Const, ForEach, If, Ref, Reply, Task, Workflow

pytestmark = pytest.mark.engines

PROJECT = Path(__file__).with_name("mastra")
FINDINGS = Path(__file__).parents[2] / "reports" / "findings"
CURRENT = sorted(path for path in FINDINGS.glob("mastra-*") if "-past-" not in path.name)
PAST = sorted(FINDINGS.glob("mastra-past-*"))


@pytest.fixture(scope="module")
def mastra():
    with chdir(PROJECT), closing(MastraAdapter()) as adapter:
        yield adapter


@pytest.fixture(scope="module")
def evented():
    with chdir(PROJECT), closing(EventedMastraAdapter()) as adapter:
        yield adapter


def run_script(text, folder):
    script = folder / "reproduction.mjs"
    script.write_text(text, encoding="utf-8")
    return subprocess.run(["node", script], cwd=PROJECT, capture_output=True, text=True, timeout=60)


def test_without_pauses_mastra_agrees_with_the_oracle(mastra):
    examiner, grammar = Examiner(Subject(mastra)), Grammar(mastra.capabilities)
    for number in range(80):
        assert examiner.examine(examiner.control(grammar.generate(0, number))).violations == [], number


def test_sequential_workflows_pass_with_pauses(mastra, monkeypatch):
    # The other extras meet current findings.
    options = {**mastra.capabilities.options, "extra": ("none", "fewer-snapshots")}
    monkeypatch.setattr(mastra, "capabilities", replace(mastra.capabilities, options=options))
    report = loopcheck.run(mastra, cases=50, strategy="sequential")
    assert (report.verdict, report.findings) == ("pass", [])


def test_a_run_counts_only_its_own_repeated_transforms_and_keeps_them_when_cold(mastra):
    only_if_yes = If("if1", Condition(Ref("output", "ask1"), "yes"), (Ask("ask2", ("a", "b")), Ask("ask3")), ())
    script = Script({"ask1": ("yes",)}, (Move(cold=True),), second_run=True, options={"extra": "transformed-input"})
    examination = loopcheck.examine(Case(Workflow((Ask("ask1"), only_if_yes)), script), mastra)
    records = examination.evidence.history.records
    assert [records[run].counters["inputs transformed twice"] for run in (0, 1)] == [1, 0]


def test_generic_search_finds_the_answer_that_reaches_every_item(mastra):
    examiner, grammar = Examiner(Subject(mastra)), Grammar(mastra.capabilities)
    examinations = (examiner.examine(grammar.generate(0, number)) for number in range(1000))
    assert any(violation.symptom == "answer-not-awaited" for one in examinations for violation in one.violations)


def test_the_export_of_a_passing_case_passes_and_keeps_text_as_text(mastra, tmp_path):
    awkward = ["`${x}` */ \u2028 </script> \\", {"": {"a": 0}}, "世界", 0, False, None, []]
    body = (Ask("ask1"), Reply("reply1"), Task("task1", (Ref("item", "each1"), Ref("output", "ask1"))))
    script = Script({"ask1": tuple(reversed(awkward))}, (Move("bare", cold=True), Move("id")), second_run=True)
    examination = loopcheck.examine(Case(Workflow((ForEach("each1", Const(awkward), body),)), script), mastra)
    assert examination.violations == []
    result = run_script(export_examined(examination, mastra).text, tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_constant_cannot_set_a_prototype(tmp_path):
    result = run_script(f"console.log(JSON.stringify({literal({'__proto__': {'a': 0}})}))", tmp_path)
    assert result.stdout == '{"__proto__":{"a":0}}\n'


@pytest.mark.parametrize("finding", CURRENT, ids=lambda path: path.name)
def test_a_current_finding_fails_with_and_without_loopcheck(request, finding, tmp_path):
    adapter = request.getfixturevalue("evented" if "-evented-" in finding.name else "mastra")
    case = loopcheck.load_case(finding / "case.json")
    if "hang" in finding.name:
        assert loopcheck.examine(case, adapter, timeout=2).violations[0].symptom == "hang"
        return
    examination = loopcheck.examine(case, adapter)
    assert examination.violations
    result = run_script(export_examined(examination, adapter).text, tmp_path)
    assert (result.returncode, "WRONG" in result.stdout) == (1, True), result.stdout + result.stderr


@pytest.mark.parametrize("finding", PAST, ids=lambda path: path.name)
def test_a_past_finding_passes(mastra, finding):
    assert loopcheck.examine(loopcheck.load_case(finding / "case.json"), mastra).violations == []


def test_a_cold_resume_needs_nothing_of_the_first_process(mastra):
    case = loopcheck.load_case(PAST[0] / "case.json")
    for version in (1, 2):
        options = {"cold_process": "other", "storage_version": version}
        script = replace(case.script, moves=(Move(cold=True),), options=options)
        assert loopcheck.examine(replace(case, script=script), mastra).violations == []
