"""The Google ADK adapter, against the real engine."""

import pytest

import loopcheck
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.execution.subject import Subject
from loopcheck.reporting.export import export_examined
from loopcheck_strategies.actions import AmendVariable, AnswerAsk, CrashRequest, FailOnce, move
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.workflow import (
    Agent,
    Ask,
    Attempt,
    Call,
    Const,
    Fail,
    Interview,
    ModelTurn,
    Parallel,
    Reply,
    Set,
    Subworkflow,
    Task,
    ToolCall,
)
from shorthand import ROOT, case_of, each, item, out, var

adk = pytest.importorskip("loopcheck.adapters.adk", exc_type=ImportError)
pytestmark = pytest.mark.engines

ADAPTER = adk.AdkAdapter()
CALLED = Subworkflow("sub1", (Interview("interview1", (Ask("ask2"), Ask("ask3"))),), {}, out("ask2"))
CALL = Call("call1", "sub1", Const(0)), Task("task2", (out("call1"),))
LOOP = each([0, "b"], Ask("ask1"), Task("task1", (item(), out("ask1"), var())))
FORKS = Parallel("parallel1", ((Ask("ask4"),), (each(["a", "b"], Ask("ask5"), id="each2", concurrent=True),)))
UNDONE = Attempt("attempt1", (Set("set1", "var1", Const(1)), Ask("ask6"), Fail("fail1")))


def run_script(text):
    assert "loopcheck" not in text
    exec(text, {"__name__": "script"})


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ((Reply("reply1"), LOOP, FORKS), {}),
        ((LOOP, FORKS), {"asking": "as-output", "resumable": True}),
        ((LOOP,), {"style": "graph-state", "asking": "rerun-same-id", "sessions": "sqlite"}),
        ((UNDONE, LOOP, Fail("fail2")), {"style": "dynamic", "asking": "as-output"}),
    ],
)
def test_each_style_passes_and_so_does_its_export(steps, options):
    moves = (move(pick=1, cold="sessions" in options), move())
    script = {"moves": moves, "options": options, "answers": {"ask1": ("[1]", 0)}}
    examination = loopcheck.examine(
        case_of(*CALL, *steps, variables={"var1": 0}, subworkflows=(CALLED,), **script), ADAPTER
    )
    assert examination.violations == []
    run_script(export_examined(examination, ADAPTER).text)


@pytest.mark.parametrize("style", ["graph", "dynamic", "graph-state"])
def test_an_agents_tool_is_approved_rejected_and_edited(style):
    decisions = ("approve", "reject", "edit")
    call = ToolCall((Task("task1", (out("ask1"),)),), (Ask("ask1", decisions),))
    agent = Agent("agent1", (ModelTurn((), (call,)), ModelTurn((Task("task2", (out("ask1"),)),))))
    case = case_of(each([1, 2, 3], agent), answers={"ask1": decisions}, options={"style": style})
    assert loopcheck.examine(case, ADAPTER).violations == []


@pytest.mark.parametrize(
    "action", [CrashRequest("write", 2), CrashRequest("task"), FailOnce(), AmendVariable("ask1", "var1", 7)], ids=repr
)
def test_an_action_takes_place_and_passes(action):
    options = {"style": "graph-state", "sessions": "sqlite", "resumable": True}
    case = case_of(LOOP, variables={"var1": 0}, moves=((action, AnswerAsk()),), options=options)
    examination = loopcheck.examine(case, ADAPTER)
    assert examination.violations == []
    with pytest.raises(loopcheck.UsageError):  # A script cannot hold an action, so this shows that one took place.
        export_examined(examination, ADAPTER)


@pytest.mark.parametrize(
    ("name", "symptom", "error"),
    [
        ("dynamic-node-without-output-runs-again", "ran-again", AssertionError),
        ("reused-interrupt-id-overwrites-answer", "changed", AssertionError),
        ("gathered-asks-crash", "crash", RuntimeError),
        ("workflow-passes-open-confirmation", "answer-not-awaited", AssertionError),
        ("failed-tool-skipped-on-resume", "step-skipped", AssertionError),
        ("batch-answer-ends-agent", "step-skipped", AssertionError),
        ("second-confirmation-dropped", "never-asked", AssertionError),
    ],
)
def test_a_published_finding_is_found_and_its_script_fails(name, symptom, error):
    folder = ROOT / f"reports/findings/adk-{name}"
    violations = loopcheck.examine(loopcheck.load_case(folder / "case.json"), ADAPTER).violations
    assert [violation.symptom for violation in violations] == [symptom]
    script = (folder / "reproduction.py").read_text()
    assert f"```python\n{script}```" in (folder / "README.md").read_text()
    with pytest.raises(error):
        run_script(script)


def test_random_workflows_conform_without_their_pauses():
    """A failure here means that the adapter declares a feature that it does not build."""
    grammar = Grammar(ADAPTER.capabilities, Profile(max_steps=12, max_pauses=3))
    examiner = Examiner(Subject(ADAPTER))
    for number in range(1, 121):
        assert examiner.examine(examiner.control(grammar.generate(0, number))).violations == [], number
