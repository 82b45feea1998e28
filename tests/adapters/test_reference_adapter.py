import json
from dataclasses import replace

import pytest

import loopcheck
from loopcheck.adapters import reference
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.errors import UsageError
from loopcheck_engine.pausing.asks import Asks
from loopcheck_strategies.actions import move
from loopcheck_strategies.workflow import (
    Ask,
    Attempt,
    Call,
    Condition,
    Const,
    Fail,
    If,
    Parallel,
    Ref,
    Repeat,
    Reply,
    Set,
    Stop,
    Subworkflow,
    Task,
)
from shorthand import case_of, each, index, item, out, var

AWKWARD = [0, "", False, None, [], {}, "0", "false", "[1]", " a ", "{{var1}}", "{{$ask1.value$}}", ["ask1", "value"]]
ASK = Ask("ask1")


def reads(*refs, id="task1"):
    return Task(id, refs)


def violations(case, *faults):
    return [violation.sentence for violation in loopcheck.examine(case, ReferenceAdapter(faults)).violations]


def test_generated_cases_pass_on_the_correct_engine():
    report = loopcheck.run(ReferenceAdapter(), cases=300, seed=7)
    assert (report.verdict, report.findings) == ("pass", [])


def test_an_unknown_fault_is_refused_with_the_names():
    with pytest.raises(UsageError, match=r"unknown fault 'typo'.*loop-start-rerun.*fastgpt-4\.16"):
        ReferenceAdapter(["typo"])


@pytest.mark.parametrize("value", AWKWARD, ids=json.dumps)
def test_no_route_coerces_or_expands_a_value(value):
    app = Subworkflow("flow1", (Ask("ask2"), reads(Ref("input", "flow1"), id="task2")))
    plugin = Subworkflow("flow2", (Ask("ask3"),), result=Ref("input", "flow2"))
    case = case_of(
        Set("set1", "var1", Const(value)),
        each([value, value], ASK, reads(item(), out("ask1"), id="task3"), result=item()),
        each([value], Ask("ask4"), id="each2", result=item("each2"), collect=True),
        Call("call1", "flow1", Const(value)),
        Call("call2", "flow2", Const(value)),
        reads(var(), var("var2"), out("each1"), out("each2"), out("call2")),
        variables={"var1": "before", "var2": value},
        subworkflows=(app, plugin),
        answers={"ask1": (value, value)},
        moves=(move(cold=True),),
    )
    assert violations(case) == []


def test_a_condition_tells_text_from_padded_text():
    test = If("if1", Condition(out("ask1"), "a"), (Reply("reply1"),), (Reply("reply2"),))
    assert violations(case_of(each([1, 2], ASK, test), answers={"ask1": (" a", "a")})) == []


@pytest.mark.parametrize("repeat", ["loop", "back-edge"])
@pytest.mark.parametrize(
    "steps",
    [
        (Repeat("repeat1", 3, (ASK, reads(index("repeat1")))),),
        (each([1, 2], Repeat("repeat1", 2, (Ask("ask1", ("a", "b")), reads(index("repeat1")))), Reply("reply1")),),
        (Repeat("repeat1", 2, (Repeat("repeat2", 2, (ASK, reads(index("repeat1"), index("repeat2")))),)),),
        (Repeat("repeat1", 3, (ASK, Stop("stop1"), reads())),),
        (If("if1", Condition(var(), 1), (Repeat("repeat1", 2, (ASK,)),)), Ask("ask2")),
        (Parallel("fork1", ((Repeat("repeat1", 2, (ASK,)),), (Reply("reply1"),))), reads()),
        (Attempt("try1", (Repeat("repeat1", 2, (Set("set1", "var1", Const(5)), ASK, Fail("fail1"))),)), reads(var())),
    ],
)
def test_a_repeat_means_the_same_in_both_forms(steps, repeat):
    assert violations(case_of(*steps, variables={"var1": 0}, options={"repeat": repeat})) == []


def test_only_a_back_edge_shows_the_fault_of_back_edges():
    def found(repeat):
        return violations(case_of(Repeat("repeat1", 2, (ASK,)), options={"repeat": repeat}), "detail-row-id-reused")

    assert found("loop") == []
    assert "The record should have ask1" in found("back-edge")[0]


def test_lanes_pass_through_calls_and_concurrent_loops():
    inner = each(["x", "y"], ASK, reads(item("each2"), index("each2")), id="each2", concurrent=True)
    outer = each(["a", "b"], Call("call1", "flow1", item()), concurrent=True)
    case = case_of(outer, subworkflows=(Subworkflow("flow1", (inner,)),), moves=(move(pick=3),))
    examination = loopcheck.examine(case, ReferenceAdapter())
    lanes = {(first, "call1", second) for first in "ab" for second in "xy"}
    assert {ask.lane for ask in examination.evidence.history.turns[0].outcome.pending} == lanes
    assert not examination.violations


def test_an_item_that_cannot_name_a_lane_is_refused():
    with pytest.raises(UsageError, match="each1"):
        violations(case_of(each(["{{var1}}"], ASK, concurrent=True)))


def test_a_lost_value_is_seen_as_missing():
    (sentence,) = violations(case_of(each(["a"], ASK, reads(item(), index()))), "falsy-outputs-dropped")
    assert "nothing" in sentence


def test_cold_resumes_share_one_compiled_program(monkeypatch):
    loads, load = [], reference.engine.load
    monkeypatch.setattr(reference.engine, "load", lambda document: loads.append(document) or load(document))
    assert violations(case_of(each([1, 2, 3], ASK), moves=(move(cold=True),), second_run=True)) == []
    assert len(loads) == 1


def test_a_select_that_leaves_by_the_wrong_edge_shows(monkeypatch):
    accept = Asks.accept
    monkeypatch.setattr(Asks, "accept", lambda *arguments: replace(accept(*arguments), branch="option1"))
    case = case_of(Ask("ask1", ("yes", "no")), reads(out("ask1")), answers={"ask1": ("yes",)})
    assert violations(case) == ['task1 should have seen ask1 = "yes", but saw "no".']
