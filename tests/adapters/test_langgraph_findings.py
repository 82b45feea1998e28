"""The published LangGraph findings stay true."""

from contextlib import nullcontext

import pytest
from langgraph.errors import InvalidUpdateError, ParentCommand

import loopcheck
from loopcheck.adapters.langgraph import LangGraphAdapter
from shorthand import ROOT

ADAPTER = LangGraphAdapter()
FINDINGS = ROOT / "reports" / "findings"
CURRENT = {
    "none-answer-crashes": "crash",
    "empty-object-answer-ignored": "asked-again",
    "bare-answer-reused": "never-asked",
    "bare-answer-used-twice": "never-asked",
    "failed-task-stays-pending": "answer-refused",
    "handler-gets-error-as-text": "crash",
    "deferred-join-runs-early": "step-skipped",
    "parent-command-escapes": "crash",
    "ask-listed-twice": "listed-twice",
    "parallel-task-ask-unlisted": "open-ask-unlisted",
    "invalid-answer-ends-handled-node": "never-asked",
    "drain-forgets-answer": "asked-again",
    "exit-durability-asks-again": "asked-again",
    "events-ignore-output-schema": "crash",
    "tools-swap-answers": "ran-again",
    "tuples-become-lists": "changed",
    "failed-condition-ends-run": "never-asked",
    "crash-keeps-task-of-lost-answer": "step-skipped",
    "old-checkpoint-keeps-answer": "other-branch-answer",
}
ENGINE_ERRORS = {
    "none-answer-crashes": UnboundLocalError,
    "failed-task-stays-pending": RuntimeError,
    "handler-gets-error-as-text": TypeError,
    "parent-command-escapes": ParentCommand,
    "events-ignore-output-schema": InvalidUpdateError,
    # Which asks are listed is a race, and the script may not find the one that it answers.
    "parallel-task-ask-unlisted": (AssertionError, RuntimeError),
}
PASSING = sorted({folder.name.removeprefix("langgraph-") for folder in FINDINGS.glob("langgraph-*")} - set(CURRENT))

pytestmark = pytest.mark.skipif(ADAPTER.version != "1.3.6", reason="the findings describe LangGraph 1.3.6")


def symptoms(name):
    case = loopcheck.load_case(FINDINGS / f"langgraph-{name}" / "case.json")
    return [violation.symptom for violation in loopcheck.examine(case, ADAPTER).violations]


@pytest.mark.parametrize(("name", "symptom"), CURRENT.items())
def test_a_current_bug_shows(name, symptom):
    assert symptoms(name)[0] == symptom


@pytest.mark.parametrize("name", PASSING)
def test_what_is_fixed_or_intended_is_no_finding(name):
    assert symptoms(name) == []


@pytest.mark.parametrize("name", [*CURRENT, *PASSING])
def test_a_page_holds_its_script_which_fails_just_while_the_bug_is_there(name):
    folder = FINDINGS / f"langgraph-{name}"
    script = (folder / "reproduction.py").read_text()
    assert f"```python\n{script}```" in (folder / "README.md").read_text()
    assert "loopcheck" not in script
    with pytest.raises(ENGINE_ERRORS.get(name, AssertionError)) if name in CURRENT else nullcontext():
        exec(script, {"__name__": "__main__"})
