"""The graphon adapter, against the real engine."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import loopcheck
from loopcheck.adapters.graphon import GraphonAdapter
from loopcheck.reporting.export import export_examined
from loopcheck_strategies.actions import move
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.workflow import (
    Ask,
    Attempt,
    Condition,
    Const,
    Fail,
    If,
    Parallel,
    Repeat,
    Reply,
    Set,
    Stop,
    Task,
)
from shorthand import ROOT, case_of, each, index, item, out, var

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")]

COLD = (move(cold=True),)
FINDINGS = {
    "files-output-changes-shape": ("variable-preserved", "files output should be []"),
    "file-in-object-becomes-dict": ("variable-preserved", "dify_model_identity"),
    "fraction-breaks-snapshot": ("right-ending", "validation error"),
    "integers-become-floats": ("variable-preserved", "[[1.0], [2]]"),
    "step-limit-restarts": ("no-double-count", "max_steps"),
}


@pytest.fixture(scope="module")
def adapter():
    return GraphonAdapter()


def sentences(case, adapter):
    return [violation.sentence for violation in loopcheck.examine(case, adapter).violations]


def invariants(case, adapter):
    return {violation.invariant for violation in loopcheck.examine(case, adapter).violations}


def engine_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("Engine")]


# No reply comes before a cold resume, so no known bug is triggered.
CONFORMING = {
    "asks outside loops": case_of(Parallel("parallel1", ((Ask("ask1"),), (Ask("ask2"),))), Ask("ask3"), moves=COLD),
    "falsy items and answers": case_of(
        each([0, "", False, None, [], {}], Ask("ask1"), Task("task1", (item(), index(), out("ask1")))),
        answers={"ask1": (None, {}, [], False, "", 0)},
        moves=COLD,
    ),
    "collected lists stay nested": case_of(
        each([["a"], ["b"]], Ask("ask1"), result=item(), collect=True), Task("task1", (out("each1"),))
    ),
    "concurrent lanes answered out of order": case_of(
        each(["x", "y", "z"], Ask("ask1"), Task("task1", (item(), out("ask1"))), concurrent=True),
        moves=(move(pick=1, cold=True), move("batch")),
        options={"parallel_nums": 2, "workers": 1},
    ),
    "a select, a branch and a join": case_of(
        each(
            ["a", "b"],
            Parallel("parallel1", ((Ask("ask1", ("yes", "no")),), (Ask("ask2"),))),
            If("if1", Condition(out("ask1"), "yes"), (Task("task1", (out("ask2"),)),)),
            Task("task2", (out("ask1"),)),
        ),
        moves=COLD,
    ),
    "the rest of a stopped pass runs": case_of(
        each(["a"], Repeat("repeat1", 3, (Stop("stop1"), Ask("ask1"), Task("task1", (index("repeat1"),))))), moves=COLD
    ),
    "until is not tested before the first pass": case_of(
        Repeat("repeat1", 3, (Ask("ask1"),), until=Condition(var(), 0)), variables={"var1": 0}
    ),
    "writes that the assigner refuses": case_of(
        Repeat(
            "repeat1",
            2,
            (Set("set1", "var1", Const([[None], "a"])), Set("set2", "var2", index("repeat1"), add=True), Ask("ask1")),
        ),
        Task("task1", (var(), var("var2"))),
        variables={"var1": ["a"], "var2": 1},
        moves=COLD,
    ),
    "a failed attempt undoes its writes": case_of(
        Attempt("attempt1", (Set("set1", "var1", Const("new")), Task("task1"), Ask("ask1"), Fail("fail1"))),
        Task("task2", (var(),)),
        variables={"var1": "old"},
        moves=COLD,
    ),
    "a failure ends the run": case_of(each(["a"], Ask("ask1")), Fail("fail1"), Reply("reply1")),
    "two runs": case_of(each(["a", "b"], Ask("ask1"), Task("task1", (out("ask1"),))), moves=COLD, second_run=True),
}

EVERY_OPTION = case_of(
    Task("task1"),
    Repeat(
        "repeat1",
        2,
        (
            Set("set1", "var1", Const(1), add=True),
            Fail("fail1", caught=True),
            Attempt("attempt1", (Ask("ask1"), Fail("fail2"))),
        ),
    ),
    Reply("reply1"),
    Reply("reply2"),
    Task("task2", (var(),)),
    variables={"var1": 0},
    moves=COLD,
)


@pytest.mark.parametrize("name", CONFORMING)
def test_a_case_without_known_triggers_passes(adapter, name):
    assert sentences(CONFORMING[name], adapter) == []
    assert engine_threads() == []


@pytest.mark.parametrize(
    "options",
    [{}, *({name: value} for name, values in GraphonAdapter.capabilities.options.items() for value in values[1:])],
    ids=str,
)
def test_every_option_gives_the_same_result(adapter, options):
    case = replace(EVERY_OPTION, script=replace(EVERY_OPTION.script, options=options))
    assert ["max_steps" in sentence for sentence in sentences(case, adapter)] == [True] * ("limits" in options)


def test_warm_random_cases_show_only_the_step_limit(adapter):
    grammar = Grammar(replace(adapter.capabilities, features=adapter.capabilities.features - {"cold"}))
    cases = [grammar.generate(0, number).case for number in range(40)]
    with ThreadPoolExecutor(adapter.concurrency) as threads:
        found = [sentence for each_case in threads.map(sentences, cases, [adapter] * 40) for sentence in each_case]
    assert found
    assert [sentence for sentence in found if "max_steps" not in sentence] == []
    assert engine_threads() == []


@pytest.mark.parametrize("name", FINDINGS)
def test_a_confirmed_bug_shows_alone(adapter, name):
    invariant, words = FINDINGS[name]
    case = loopcheck.load_case(ROOT / "reports" / "findings" / f"graphon-{name}" / "case.json")
    (violation,) = loopcheck.examine(case, adapter).causes
    assert violation.invariant == invariant
    assert words in violation.sentence


@pytest.mark.parametrize("name", [*FINDINGS, "ask-counted-twice"])
def test_a_page_holds_a_script_that_runs_without_loopcheck(adapter, name):
    folder = ROOT / "reports" / "findings" / f"graphon-{name}"
    script = folder / "reproduction.py"
    assert script.read_text() in (folder / "README.md").read_text()
    if name in FINDINGS:
        examination = loopcheck.examine(loopcheck.load_case(folder / "case.json"), adapter)
        assert export_examined(examination, adapter).text == script.read_text()
    without_loopcheck = "import runpy, sys; sys.modules['loopcheck'] = None; runpy.run_path(sys.argv[1])"
    result = subprocess.run([sys.executable, "-c", without_loopcheck, script], capture_output=True, text=True)
    assert (result.returncode, "loopcheck'" in result.stderr) == (int(name in FINDINGS), False)


def test_an_aborted_run_is_not_done(adapter, monkeypatch):
    monkeypatch.setattr("graphon.engine.layer.ExecutionLimitsLayer._step_limit_exceeded", lambda self: True)
    case = case_of(Repeat("repeat1", 50, (Task("task1"),)), options={"limits": True})
    assert "failed: aborted" in sentences(case, adapter)[0]


def test_retries_are_counted(adapter):
    case = case_of(Fail("fail1", caught=True), Ask("ask1"), options={"caught_fail": "retry"})
    assert loopcheck.examine(case, adapter).evidence.history.records[0].counters["retries"] == 1


@pytest.mark.parametrize(
    ("lose", "invariant"),
    [
        (lambda state: state["llm_usage"].update(total_tokens=0), "no-double-count"),
        (lambda state: state["container_frames"][0].update(index=1), "complete-detail-tree"),
        (
            lambda state: state["container_frames"][0]["runtime_data"]["variable_pool"]["variable_dictionary"].clear(),
            "variable-preserved",
        ),
    ],
    ids=["usage", "index", "frame variables"],
)
def test_a_cold_resume_rests_on_graphons_snapshot(adapter, monkeypatch, lose, invariant):
    from graphon.runtime import RuntimeState

    dumps = RuntimeState.dumps

    def damaged_dumps(state):
        snapshot = json.loads(dumps(state))
        lose(snapshot)
        return json.dumps(snapshot)

    monkeypatch.setattr(RuntimeState, "dumps", damaged_dumps)
    body = (Ask("ask1"), Task("task2", (out("task1"),)))
    assert invariant in invariants(case_of(Task("task1"), Repeat("repeat1", 1, body), moves=COLD), adapter)


def test_a_lost_stream_filter_shows(adapter, monkeypatch):
    monkeypatch.setattr("graphon.engine.filter.ResponseStreamFilter.loads", lambda self, data: None)
    case = case_of(each(["a"], Task("task1")), each(["a"], Ask("ask1"), id="each2"), Reply("reply1"))
    (sentence,) = sentences(case, adapter)
    assert "streamed characters" in sentence


def test_a_hang_leaves_no_threads(adapter, monkeypatch):
    monkeypatch.setattr("graphon.engine.scheduler.Scheduler.is_execution_complete", lambda self: False)
    assert loopcheck.examine(case_of(Ask("ask1")), adapter, timeout=1).evidence.history.stalled
    deadline = time.monotonic() + 10
    while engine_threads() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert engine_threads() == []


def test_an_old_release_is_refused(monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda name: "0.7.0")
    with pytest.raises(loopcheck.UsageError, match=r"graphon 0\.7\.0 is too old"):
        GraphonAdapter()
