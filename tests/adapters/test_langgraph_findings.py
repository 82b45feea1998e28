"""The published LangGraph findings stay true."""

import subprocess
import sys

import pytest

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
    "repeated-answer-takes-next-ask": "answer-taken-again",
    "ask-listed-twice": "listed-twice",
    "parallel-task-ask-unlisted": "open-ask-unlisted",
    "invalid-answer-ends-handled-node": "never-asked",
    "drain-forgets-answer": "asked-again",
    "exit-durability-asks-again": "asked-again",
    "events-ignore-output-schema": "crash",
}
FIXED = sorted({folder.name.removeprefix("langgraph-") for folder in FINDINGS.glob("langgraph-*")} - set(CURRENT))

pytestmark = pytest.mark.skipif(ADAPTER.version != "1.3.6", reason="the findings describe LangGraph 1.3.6")


def symptoms(name):
    case = loopcheck.load_case(FINDINGS / f"langgraph-{name}" / "case.json")
    return [violation.symptom for violation in loopcheck.examine(case, ADAPTER).violations]


@pytest.mark.parametrize(("name", "symptom"), CURRENT.items())
def test_a_current_bug_shows(name, symptom):
    assert symptoms(name)[0] == symptom


@pytest.mark.parametrize("name", FIXED)
def test_a_fixed_bug_is_gone(name):
    assert symptoms(name) == []


@pytest.mark.parametrize(("name", "code"), [("bare-answer-reused", 1), ("subgraph-reruns-finished-tasks", 0)])
def test_a_reproduction_runs_without_loopcheck(name, code):
    script = FINDINGS / f"langgraph-{name}" / "reproduction.py"
    without_loopcheck = f"import runpy, sys; sys.modules['loopcheck'] = None; runpy.run_path({str(script)!r})"
    result = subprocess.run([sys.executable, "-c", without_loopcheck], capture_output=True, text=True, timeout=120)
    assert (result.returncode, "WRONG" in result.stdout) == (code, bool(code)), result.stderr
