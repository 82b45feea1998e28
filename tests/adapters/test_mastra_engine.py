"""The Mastra adapter against the release that tests/adapters/mastra/package.json pins."""

import json
import subprocess
from contextlib import chdir, closing
from dataclasses import replace
from pathlib import Path

import pytest
from agent_cases import busy_agent

import loopcheck
from loopcheck import Case, Profile
from loopcheck.adapters.mastra import EventedMastraAdapter, MastraAdapter
from loopcheck.adapters.mastra.compiler import compile_workflow
from loopcheck.adapters.mastra.javascript import literal
from loopcheck.contract.claims import Counts, Ended, Ran, Recorded, Replied, Saw, Waits
from loopcheck.contract.conversation import Place
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.execution.runner import Subject
from loopcheck.reporting.export import export_examined, reproduction_of
from loopcheck_strategies.actions import AmendVariable, CrashRequest, OverlapAnswers, move
from loopcheck_strategies.analysis import amendable_asks
from loopcheck_strategies.capabilities import ACTION_FEATURES, AGENT_FEATURES
from loopcheck_strategies.case import Script
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.workflow import Ask, Condition, Const, ForEach, If, Parallel, Ref, Reply, Set, Task, Workflow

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


# Loading Mastra takes far longer than a script does, so one process imports them all.
RUN_ALL = """
const errors = [];
for (const script of process.argv.slice(1)) errors.push(await import(script).then(() => null, (error) => error.name));
console.log(JSON.stringify(errors));
process.exit();
"""
PASSES, FAILS = None, "AssertionError"


def verdicts(scripts, folder):
    """For each script, the name of the error that ends it, if any."""
    (folder / "node_modules").symlink_to(PROJECT / "node_modules")
    paths = [folder / f"{number}.mjs" for number in range(len(scripts))]
    for path, script in zip(paths, scripts, strict=True):
        path.write_text(script, encoding="utf-8")
    command = ["node", "--input-type=module", "--eval", RUN_ALL, *paths]
    return json.loads(subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout)


def without_agents(capabilities):
    """Agents are slow, and have a test of their own."""
    options = {name: values for name, values in capabilities.options.items() if name != "tool_schemas"}
    return replace(capabilities, features=capabilities.features - AGENT_FEATURES, options=options)


def test_without_pauses_mastra_agrees_with_the_oracle(mastra):
    examiner, grammar = Examiner(Subject(mastra)), Grammar(without_agents(mastra.capabilities))
    for number in range(80):
        assert examiner.examine(examiner.control(grammar.generate(0, number))).violations == [], number


def test_sequential_workflows_pass_with_pauses(mastra, monkeypatch):
    # Crashes and the other extras meet current findings.
    options = {**mastra.capabilities.options, "extra": ("none", "fewer-snapshots")}
    only_with = {"amend": mastra.capabilities.only_with["amend"]}
    only_with |= {overlap: {"extra": ("none",)} for overlap in ("overlap-same", "overlap-sibling")}
    features = mastra.capabilities.features - {"crash"}
    narrowed = replace(mastra.capabilities, features=features, options=options, only_with=only_with)
    monkeypatch.setattr(mastra, "capabilities", without_agents(narrowed))
    report = loopcheck.run(mastra, cases=50, strategy="sequential")
    assert (report.verdict, report.findings) == ("pass", [])


def test_a_crash_in_a_task_of_a_nested_workflow_repeats_only_that_task(mastra):
    body = (Task("task1"), Ask("ask1"), Task("task2"))
    script = Script(moves=((CrashRequest("task"), *move(cold=True)),))
    examination = loopcheck.examine(Case(Workflow((ForEach("each1", Const(["a"]), body),)), script), mastra)
    turns = examination.evidence.history.turns
    assert [(turn.struck, [task.step for task in turn.tasks]) for turn in turns[1:]] == [
        ("task2", []),
        (None, ["task2"]),
    ]
    assert examination.violations == []


@pytest.mark.parametrize(
    "crash", [CrashRequest("task"), *(CrashRequest("write", nth) for nth in range(1, 6))], ids=repr
)
def test_an_amendment_is_made_once_across_a_crash(mastra, crash):
    reads = (Ref("variable", "var1"),)
    body = (Ask("ask1"), Task("task1", reads), Set("set1", "var1", Const("later")), Ask("ask2"), Task("task2", reads))
    moves = ((AmendVariable("ask1", "var1", "amended"), crash, *move()), move())
    case = Case(Workflow(body, {"var1": "first"}), Script(moves=moves, options={"variables": "request-context"}))
    assert [violation.sentence for violation in loopcheck.examine(case, mastra).violations] == []


def test_a_changed_input_fails_only_its_own_run_and_only_at_the_end(mastra):
    only_if_yes = If("if1", Condition(Ref("output", "ask1"), "yes"), (Ask("ask2", ("a", "b")), Ask("ask3")), ())
    script = Script({"ask1": ("yes",)}, (move(cold=True),), second_run=True, options={"extra": "transformed-input"})
    turns = loopcheck.examine(Case(Workflow((Ask("ask1"), only_if_yes)), script), mastra).evidence.history.turns
    statuses = [[turn.outcome.status for turn in turns if turn.request.run == run] for run in (0, 1)]
    assert statuses == [["paused", "paused", "paused", "failed"], ["paused", "done"]]
    assert "inputData differs" in turns[-1].outcome.error


@pytest.mark.parametrize(("address", "listed"), [("path", ["ask2"]), ("label", ["ask2", "ask1"])])
def test_an_iteration_that_waits_off_the_listed_path_is_answered_only_by_label(mastra, address, listed):
    loop = ForEach("each1", Const(["a", "b"]), (Ask("ask1"), Ask("ask2")), concurrent=True)
    examination = loopcheck.examine(Case(Workflow((loop,)), Script(options={"address": address})), mastra)
    assert examination.violations == []
    assert [ask.step for ask in examination.evidence.history.turns[1].outcome.pending] == listed


def test_an_agent_conforms_and_so_does_its_script(mastra, tmp_path):
    variants = [{}, {"api": "stream", "storage_version": 2, "address": "label"}]
    examinations = [loopcheck.examine(busy_agent("approve", "reject", **options), mastra) for options in variants]
    assert [examination.violations for examination in examinations] == [[], []]
    assert verdicts([export_examined(one, mastra).text for one in examinations], tmp_path) == [PASSES, PASSES]


@pytest.mark.parametrize("second", ["same", "sibling"])
def test_one_of_two_overlapping_answers_is_refused(mastra, second):
    fork = Parallel("parallel1", ((Ask("ask1"), Task("task1")), (Ask("ask2"), Task("task2"))))
    script = Script(moves=((OverlapAnswers(second), *move()),))
    examination = loopcheck.examine(Case(Workflow((fork,)), script), mastra)
    assert examination.violations == []
    assert [rival.outcome.status for rival in examination.evidence.history.turns[1].rivals] == ["paused", "refused"]


def test_an_amendment_outlasts_a_restore_and_the_next_pause(mastra):
    workflow = Workflow((Ask("ask1"), Ask("ask2"), Task("task1", (Ref("variable", "var1"),))), {"var1": 0})
    moves = ((AmendVariable("ask1", "var1", 77), *move(cold=True)),)
    script = Script(moves=moves, options={"variables": "request-context"})
    examination = loopcheck.examine(Case(workflow, script), mastra)
    assert (examination.violations, examination.evidence.history.turns[-1].tasks[0].saw) == ([], [77])


def test_an_unreadable_record_does_not_make_the_second_runs_record_missing(mastra):
    case = loopcheck.load_case(FINDINGS / "mastra-nested-run-loses-resource-id" / "case.json")
    examination = loopcheck.examine(replace(case, script=replace(case.script, second_run=True)), mastra)
    assert [violation.symptom for violation in examination.violations] == ["unreadable"]


def test_an_ask_of_an_agent_cannot_be_amended():
    assert amendable_asks(Workflow((Ask("ask0"), *busy_agent().workflow.body))) == ["ask0"]


def test_generic_search_finds_the_answer_that_reaches_every_item(mastra):
    examiner, grammar = Examiner(Subject(mastra)), Grammar(mastra.capabilities)
    examinations = (examiner.examine(grammar.generate(0, number)) for number in range(1000))
    assert any(violation.symptom == "answer-not-awaited" for one in examinations for violation in one.violations)


@pytest.mark.parametrize(("engine", "cases"), [("mastra", 20), ("evented", 10)])
def test_a_script_agrees_with_the_harness(request, engine, cases, tmp_path):
    adapter = request.getfixturevalue(engine)
    examiner, grammar = Examiner(Subject(adapter)), Grammar(adapter.capabilities, Profile(never=ACTION_FEATURES))
    examinations = [examiner.examine(grammar.generate(7, number)) for number in range(cases)]
    due = [FAILS if examination.violations else PASSES for examination in examinations]
    assert set(due) == {PASSES, FAILS}
    assert verdicts([export_examined(examination, adapter).text for examination in examinations], tmp_path) == due


def test_each_assertion_holds_just_when_its_claim_does(mastra, tmp_path):
    options = {"api": "stream", "listing": "state-reader", "storage_version": 2}
    body = (Ask("ask1"), Reply("reply1"), Task("task1", (Ref("item", "each1"), Ref("output", "ask1"))))
    workflow = Workflow((ForEach("each1", Const(["a", "b"]), body, concurrent=True),))
    script = Script(moves=(move(cold=True),), second_run=True, options=options)
    whole = reproduction_of(loopcheck.examine(Case(workflow, script), mastra), mastra)
    begun = replace(whole, conversation=whole.conversation[:2])
    task_a, task_b, ask_a, ask_b = (Place(step, (item,)) for step in ("task1", "ask1") for item in "ab")
    true_and_false = [
        (whole, Saw(1, task_b, 0, 1, "ask1#2b"), Saw(1, task_b, 0, 1, "ask1#2")),
        (whole, Ran(0, (task_a, task_b)), Ran(0, (task_b, task_a))),
        (whole, Ran(0, (task_a, task_a), (task_a,), complete=False), Ran(0, (), (task_a,), complete=False)),
        (whole, Ended(0, "done"), Ended(0, "failed")),
        (whole, Replied(0, "reply1", 2), Replied(0, "reply1", 4)),
        (whole, Recorded(0, "task1", (("each1", 1),), 1), Recorded(0, "task1", (), 1)),
        (whole, Counts(0, "unfinished steps", 0), Counts(0, "unfinished steps", 1)),
        (begun, Waits(0, (ask_a, ask_b)), Waits(0, (ask_a,))),
        (begun, Waits(1, (), (ask_a, ask_b)), Waits(1, (), (ask_a,))),
    ]
    scripts = [mastra.export(replace(one, claim=claim)).text for one, *claims in true_and_false for claim in claims]
    assert verdicts(scripts, tmp_path) == [PASSES, FAILS] * len(true_and_false)


def test_a_script_keeps_text_as_text(mastra, tmp_path):
    awkward = ["`${x}` */ \u2028 </script> \\", {"": {"a": 0}}, '世界", ({ => ? ' * 9, 0, False, None, []]
    body = (Ask("ask1"), Task("task1", (Ref("item", "each1"), Ref("output", "ask1"))))
    script = Script({"ask1": tuple(reversed(awkward))})
    examination = loopcheck.examine(Case(Workflow((ForEach("each1", Const(awkward), body),)), script), mastra)
    passing = replace(reproduction_of(examination, mastra), sentence="\u2028throw 1;\nthrow 2;\rthrow 3;")
    exported = mastra.export(replace(passing, claim=Saw(0, Place("task1"), 2, 0, awkward[2]))).text
    keeps_key = f"if (!Object.hasOwn({literal({'__proto__': {'a': 0}})}, '__proto__')) throw Error();"
    assert (examination.violations, verdicts([exported, keeps_key], tmp_path)) == ([], [PASSES, PASSES])


def test_a_key_that_equals_its_value_keeps_it():
    assert literal({"": "", "null": None}) == '{ "": "", null: null }'


def test_a_script_holds_the_source_that_ran(mastra):
    case = loopcheck.load_case(FINDINGS / "mastra-input-transformed-twice" / "case.json")
    ran = compile_workflow(case.workflow, mastra.dialect(case.script.options))
    assert "".join(ran.split()) in "".join(export_examined(loopcheck.examine(case, mastra), mastra).text.split())


def test_current_findings_fail_with_and_without_loopcheck_and_past_scripts_pass(mastra, evented, tmp_path):
    scripts = []
    for finding in CURRENT:
        adapter, hangs = evented if "-evented-" in finding.name else mastra, "hang" in finding.name
        examination = loopcheck.examine(loopcheck.load_case(finding / "case.json"), adapter, timeout=1 if hangs else 30)
        script = (finding / "reproduction.mjs").read_text(encoding="utf-8")
        assert examination.violations, finding.name
        if "-restart-" not in finding.name:  # A crash has no export in JavaScript.
            assert without_comments(export_examined(examination, adapter).text) == without_comments(script)
        scripts += [] if hangs else [script]
    past = [(finding / "reproduction.mjs").read_text(encoding="utf-8") for finding in PAST]
    assert verdicts(scripts + past, tmp_path) == [FAILS] * len(scripts) + [PASSES] * len(past)


def without_comments(script):
    return [line for line in script.splitlines() if not line.startswith("//")]


@pytest.mark.parametrize("finding", PAST, ids=lambda path: path.name)
def test_a_past_finding_passes(mastra, finding):
    assert loopcheck.examine(loopcheck.load_case(finding / "case.json"), mastra).violations == []


def test_a_cold_resume_needs_nothing_of_the_first_process(mastra):
    case = loopcheck.load_case(PAST[0] / "case.json")
    for version in (1, 2):
        options = {"cold_process": "other", "storage_version": version}
        script = replace(case.script, moves=(move(cold=True),), options=options)
        assert loopcheck.examine(replace(case, script=script), mastra).violations == []
