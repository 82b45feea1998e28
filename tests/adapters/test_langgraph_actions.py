"""Crashes, failures, forks and amendments, on the real engine and in its scripts."""

import pytest

import loopcheck
from loopcheck.adapters.langgraph import LangGraphAdapter
from loopcheck.adapters.langgraph.export import script
from loopcheck.reporting.export.handover import reproduction_of
from loopcheck_strategies.actions import AmendVariable, AnswerOldSave, CrashRequest, FailOnce, move
from loopcheck_strategies.oracle import expect
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.workflow import Ask, Condition, If, Parallel, Task
from shorthand import case_of, each, out, var

ADAPTER = LangGraphAdapter()
SYNC, FLAT = {"durability": "sync"}, {"api": "flat-graph"}
STEPS = (
    Ask("ask1"),
    If("if1", Condition(var(), 77), (Task("task1"),), (Task("task2", (out("ask1"), var())),)),
    Ask("ask2"),
)


def symptoms(case):
    """The script must agree with the harness."""
    examination = loopcheck.examine(case, ADAPTER)
    found = [violation.symptom for violation in examination.violations]
    text = ADAPTER.export(reproduction_of(examination, ADAPTER)).text
    if found:
        with pytest.raises(AssertionError):
            exec(text, {"__name__": "__main__"})
    else:
        exec(text, {"__name__": "__main__"})
    return found[:1]


@pytest.fixture(autouse=True)
def unformatted(monkeypatch):
    monkeypatch.setattr(script, "formatted", str)


def with_action(action, options):
    return case_of(*STEPS, variables={"var1": 0}, moves=((action, *move(cold=True)),), options=options)


@pytest.mark.parametrize(
    ("action", "options"),
    [
        (CrashRequest("write", 1), SYNC),
        (CrashRequest("write", 4), SYNC | {"saver": "sqlite", "method": "stream-updates"}),
        (CrashRequest("write", 2), SYNC | {"saver": "sqlite", "async": True}),
        (CrashRequest("task", 1), SYNC | {"api": "functional"}),
        (FailOnce("task", 1), {"api": "functional", "async": True}),
        (FailOnce("condition", 1), {"routing": "command"}),
        (AnswerOldSave("fork"), FLAT | {"method": "stream-updates"}),
    ],
)
def test_a_run_goes_on_as_the_docs_promise(action, options):
    case = with_action(action, options)
    turns = loopcheck.examine(case, ADAPTER).evidence.history.turns
    assert any(turn.request.sequel for turn in turns)
    assert symptoms(case) == []


@pytest.mark.parametrize("routing", ["edges", "conditional", "command"])
def test_an_amendment_decides_the_branch(routing):
    case = with_action(AmendVariable("ask1", "var1", 77), FLAT | {"routing": routing})
    turns = loopcheck.examine(case, ADAPTER).evidence.history.turns
    assert [task.step for turn in turns for task in turn.tasks] == ["task1"]
    assert symptoms(case) == []


@pytest.mark.skipif(ADAPTER.version != "1.3.6", reason="a bug of LangGraph 1.3.6")
@pytest.mark.parametrize("is_async", [False, True])
def test_a_crash_at_one_write_always_reuses_a_bare_answer(is_async):
    options = SYNC | {"nesting": "containers", "async": is_async}
    case = case_of(
        each(["a"], Ask("ask1"), Ask("ask2")), moves=((CrashRequest("write", 4), *move("bare")),), options=options
    )
    assert [symptoms(case) for _ in range(3)] == [["never-asked"]] * 3


def test_nothing_is_counted_where_siblings_race():
    fork = Parallel("parallel1", ((Task("task1"),), (Task("task2"),)))
    case = case_of(Ask("ask1"), fork, moves=((FailOnce("task", 1), *move()),))
    assert "continue" in unsupported(case, [expect(case)], ADAPTER.capabilities)
