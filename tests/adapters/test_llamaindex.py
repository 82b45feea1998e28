"""The LlamaIndex adapter and the kit's exports, against the real engine."""

import sys
import tracemalloc
from dataclasses import replace
from types import ModuleType

import pytest

import loopcheck
from loopcheck.contract import claims
from loopcheck.contract.conversation import Listed, Place
from loopcheck.reporting.export import export_examined
from loopcheck_strategies.actions import AmendVariable, CrashRequest, FailOnce, move
from loopcheck_strategies.workflow import Ask, Attempt, Const, Fail, Parallel, Reply, Set, Task
from shorthand import ROOT, case_of, each, item, out, var

llamaindex = pytest.importorskip("loopcheck.adapters.llamaindex", exc_type=ImportError)
pytestmark = pytest.mark.engines

ADAPTER = llamaindex.LlamaIndexAdapter()
FINDINGS = ROOT / "reports/findings"
UNDONE = Attempt("attempt1", (Set("set1", "var1", Const(1)), Ask("ask2"), Fail("fail1")))
LOOP = each([0, "b"], Ask("ask1"), Reply("reply1"), UNDONE, Task("task1", (item(), out("ask1"), var())))
FORKS = Parallel("parallel1", ((Ask("ask3"),), (each(["a", "b"], Ask("ask4"), id="each2", concurrent=True),)))


def run_script(text, monkeypatch):
    module = ModuleType("script")  # The engine imports event classes by name.
    monkeypatch.setitem(sys.modules, "script", module)
    assert "loopcheck" not in text
    exec(text, vars(module))


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ((LOOP, FORKS), {}),
        ((LOOP, FORKS), {"asking": "wait-default-id", "sending": "at-once"}),
        ((LOOP, FORKS), {"asking": "events"}),
        ((LOOP, Fail("fail2")), {"durable": True}),
        ((LOOP, Fail("fail2")), {"asking": "wait-for-any", "state": "store"}),
        ((Ask("ask1"),), {"serializer": "pickle"}),
    ],
)
def test_each_way_to_ask_passes_and_so_does_its_export(steps, options, monkeypatch):
    moves = (move(pick=1, cold=True), move())
    examination = loopcheck.examine(case_of(*steps, variables={"var1": 0}, moves=moves, options=options), ADAPTER)
    assert examination.violations == []
    run_script(export_examined(examination, ADAPTER).text, monkeypatch)


@pytest.mark.parametrize(
    ("action", "options"),
    [
        (CrashRequest("write", 1), {"durable": True}),
        (CrashRequest("task", 1), {"durable": True, "asking": "wait-default-id"}),
    ],
)
def test_a_crashed_run_recovers(action, options):
    loop = each([0, "b"], Ask("ask1"), Reply("reply1"), Task("task1", (item(), out("ask1"))))
    examination = loopcheck.examine(case_of(loop, moves=((action, *move()),), options=options), ADAPTER)
    assert examination.violations == []
    assert sum(turn.struck is not None for turn in examination.evidence.history.turns) == 2


def test_a_failed_task_is_retried_by_the_engine(monkeypatch):
    case = case_of(Ask("ask1"), Task("task1"), moves=((FailOnce("task"), *move()),), options={"durable": True})
    examination = loopcheck.examine(case, ADAPTER)
    assert examination.violations == []
    assert examination.evidence.history.turns[-1].retried
    monkeypatch.setattr(llamaindex.steps, "_RETRIED", "step")
    assert loopcheck.examine(case, ADAPTER).violations[0].invariant == "right-ending"


@pytest.mark.parametrize("cold", [False, True])
@pytest.mark.parametrize("durable", [False, True])
def test_an_amended_variable_is_seen(cold, durable):
    moves = ((AmendVariable("ask1", "var1", 77), *move(cold=cold)),)
    options = {"state": "store", "durable": durable}
    case = case_of(Ask("ask1"), Task("task1", (var(),)), variables={"var1": 0}, moves=moves, options=options)
    examination = loopcheck.examine(case, ADAPTER)
    assert examination.violations == []
    assert examination.evidence.history.turns[-1].tasks[0].saw == [77]


TASK, ASK = Place("task1"), Place("ask1")


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (claims.Saw(0, TASK, 0, 0, 0, by_type=True), {"value": False}),
        (claims.Ran(0, (TASK,)), {"tasks": (TASK, TASK)}),
        (claims.Waits(0, (Place("ask2"),)), {"asks": (ASK,)}),
        (claims.DistinctIds(0, (Listed(ASK, 0, True),)), {"spent": (Listed(Place("ask2"), 2, False),)}),
        (claims.KeepsId(0, Listed(Place("ask2"), 2, False)), {"ask": Listed(ASK, 0, True)}),
        (claims.Replied(0, "reply1", 1), {"times": 2}),
        (claims.Recorded(0, "task1", (("each1", 0),), 1), {"path": ()}),
        (claims.Totals(0, "points", (("each1", 0),), 1), {"value": 2}),
    ],
    ids=lambda it: getattr(it, "kind", ""),
)
def test_an_export_asserts_its_claim_about_its_own_run(true, false, monkeypatch):
    def script(claim):
        class Claiming(llamaindex.LlamaIndexAdapter):
            def export(self, reproduction):  # Both runs have started, and had one answer.
                return super().export(replace(reproduction, claim=claim, conversation=reproduction.conversation[:4]))

        return export_examined(examination, Claiming()).text

    loop = each([0], Ask("ask1"), Reply("reply1"), Task("task1", (item(),)))
    examination = loopcheck.examine(case_of(loop, Ask("ask2"), second_run=True), ADAPTER)
    run_script(script(true), monkeypatch)
    with pytest.raises((AssertionError, ValueError)):
        run_script(script(replace(true, **false)), monkeypatch)


@pytest.mark.parametrize(
    ("name", "symptom"), [("second-answer-overwrites-first", "wrong-answer"), ("answered-step-runs-twice", "ran-again")]
)
def test_a_published_case_shows_its_bug(name, symptom):
    case = loopcheck.load_case(FINDINGS / f"llamaindex-{name}/case.json")
    assert [violation.symptom for violation in loopcheck.examine(case, ADAPTER).violations] == [symptom]


@pytest.mark.parametrize("folder", sorted(FINDINGS.glob("llamaindex-*")), ids=lambda folder: folder.name)
def test_a_page_holds_its_script_which_fails(folder, monkeypatch, request):
    request.addfinalizer(tracemalloc.stop)
    script = (folder / "reproduction.py").read_text()
    assert f"```python\n{script}```" in (folder / "README.md").read_text()
    with pytest.raises(AssertionError):
        run_script(script, monkeypatch)
