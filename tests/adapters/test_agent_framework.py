"""The Agent Framework adapter, against the real engine."""

import asyncio

import pytest

import loopcheck
from loopcheck.reporting.export import export_examined
from loopcheck_strategies.actions import AnswerOldSave, CrashRequest, FailOnce, OverlapAnswers, move
from loopcheck_strategies.workflow import (
    Agent,
    Ask,
    Attempt,
    Fail,
    Interview,
    ModelTurn,
    Parallel,
    Reply,
    Task,
    ToolCall,
)
from shorthand import ROOT, case_of, each, item, out

adapter = pytest.importorskip("loopcheck.adapters.agent_framework", exc_type=ImportError)
pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore:.FUNCTIONAL_WORKFLOWS")]

ADAPTER = adapter.AgentFrameworkAdapter()
FINDINGS = ROOT / "reports/findings"
INTERVIEW = Interview("interview1", (Ask("ask1"), Ask("ask2")))
LOOP = each([0, "b"], INTERVIEW, Reply("reply1"), Task("task1", (item(), out("ask1"))))
FORKS = Parallel("parallel1", ((Ask("ask3"),), (each(["a", "b"], Ask("ask4"), id="each2", concurrent=True),)))
CAUGHT = Attempt("attempt1", (Ask("ask5"), Fail("fail1")))
CALLS = (
    ToolCall((Task("task2", (out("ask6"),)),), (Ask("ask6", ("approve", "reject")),)),
    ToolCall((Ask("ask7"), Task("task3", (out("ask7"),)))),
)
AGENT = Agent("agent1", (ModelTurn((Task("task4"),), CALLS), ModelTurn((Task("task5", (out("ask6"), out("ask7"))),))))


def run_script(text):
    assert "loopcheck" not in text
    exec(text, {"__name__": "script"})


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ((LOOP, FORKS, Fail("fail2")), {}),
        ((LOOP, FORKS), {"style": "sub-workflows", "keeping": "state", "resuming": "new-object", "ids": "explicit"}),
        ((FORKS,), {"style": "relayed", "keeping": "executor", "storage": "file", "events": "result"}),
        ((LOOP, CAUGHT), {"style": "functional", "resuming": "same-object"}),
        ((LOOP,), {"style": "functional-resent", "ids": "explicit"}),
        ((each([0, 1], AGENT),), {"agents": True, "routing": "conditions"}),
    ],
)
def test_each_style_passes_and_so_does_its_export(steps, options):
    answers = {"ask6": ("approve", "reject")} if "agents" in options else {}
    case = case_of(*steps, moves=(move(pick=1, cold=True), move()), options=options, answers=answers)
    examination = loopcheck.examine(case, ADAPTER)
    assert examination.violations == []
    run_script(export_examined(examination, ADAPTER).text)


@pytest.mark.parametrize(
    "action", [CrashRequest("write", 2), FailOnce("task", 1), AnswerOldSave("fork"), OverlapAnswers("same")], ids=repr
)
def test_each_action_passes(action):
    case = case_of(each([0, 1], Ask("ask1"), Task("task1", (out("ask1"),))), moves=((action, *move()),))
    assert loopcheck.examine(case, ADAPTER).violations == []


@pytest.mark.parametrize(
    ("name", "symptom"),
    [
        ("answer-reaches-other-branch", "ran-again"),
        ("answer-dropped", "asked-again"),
        ("nested-gather-cancelled", "crash"),
    ],
)
def test_a_finding_shows_with_and_without_loopcheck(name, symptom):
    folder = FINDINGS / f"agent-framework-{name}"
    examination = loopcheck.examine(loopcheck.load_case(folder / "case.json"), ADAPTER)
    assert symptom in [violation.symptom for violation in examination.violations]
    with pytest.raises((AssertionError, asyncio.CancelledError)):
        run_script(export_examined(examination, ADAPTER).text)
    script = (folder / "reproduction.py").read_text()
    assert f"```python\n{script}```" in (folder / "README.md").read_text()
    with pytest.raises(AssertionError):
        run_script(script)
