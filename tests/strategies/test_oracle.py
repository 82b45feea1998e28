import pytest

from loopcheck_strategies.case import InvalidCase
from loopcheck_strategies.oracle import expect
from loopcheck_strategies.values import MISSING, same
from loopcheck_strategies.workflow import (
    Ask,
    Attempt,
    Call,
    Condition,
    Const,
    Fail,
    ForEach,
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


def seen(case, step, run=0):
    return [done.saw for done in expect(case, run).occurrences if done.step.id == step]


def test_a_loop_gives_items_indexes_and_scripted_answers_then_tags():
    case = case_of(
        each([0, ""], Ask("ask1"), Task("task1", (item(), index(), out("ask1")))), answers={"ask1": (False,)}
    )
    assert same(seen(case, "task1"), [[0, 0, False], ["", 1, "ask1#2"]])
    assert seen(case, "task1", run=1) == [[0, 0, "ask1#1b"], ["", 1, "ask1#2b"]]


def test_stop_lets_the_iteration_finish_and_ends_only_the_nearest_loop():
    inner = each(["x", "y"], Stop("stop1"), Task("task1", (item(), item("each2"))), id="each2")
    assert seen(case_of(each(["a", "b"], inner)), "task1") == [["a", "x"], ["b", "x"]]


def test_repeat_tests_after_each_pass_and_keeps_the_last_result():
    loop = Repeat("repeat1", 9, (Set("set1", "var1", Const(0.5), add=True),), Condition(var(), 1), index("repeat1"))
    case = case_of(loop, Task("task1", (var(), out("repeat1"))), variables={"var1": 0})
    assert same(seen(case, "task1"), [[1.0, 1]])


def test_items_are_read_once():
    loop = ForEach("each1", var(), (Set("set1", "var1", Const(["z"])),), result=item(), collect=True)
    assert seen(case_of(loop, Task("task1", (out("each1"),)), variables={"var1": ["a", "b"]}), "task1") == [
        [["a", "b"]]
    ]


def test_parallel_branches_are_unordered_and_the_join_waits_for_both():
    fork = Parallel("parallel1", ((Task("task2"), Task("task3")), (Ask("ask1"),)))
    expected = expect(case_of(Task("task1"), fork, Task("task4")))
    assert [done.after for done in expected.occurrences] == [(), (0,), (1,), (0,), (2, 3)]


def test_a_call_has_fresh_variables_and_its_own_lane():
    body = (Task("task1", (var(), Ref("input", "sub1"))), Set("set1", "var1", Const("new")))
    loop = each(["a", "b"], Call("call1", "sub1", item()), concurrent=True)
    expected = expect(case_of(loop, subworkflows=(Subworkflow("sub1", body, {"var1": "old"}),)))
    assert [(done.lane, done.saw, done.after) for done in expected.occurrences] == [
        (("a", "call1"), ["old", "a"], ()),
        (("b", "call1"), ["old", "b"], ()),
    ]


def test_an_attempt_undoes_writes_but_not_replies_or_points():
    body = (Set("set1", "var1", Const(1)), Reply("reply1"), each(["a", "b"], Task("task1", points=5), Fail("fail1")))
    case = case_of(Attempt("attempt1", body), Task("task2", (var(),)), variables={"var1": 0})
    expected = expect(case)
    assert (expected.status, expected.replies, seen(case, "task2")) == ("done", ["reply1"], [[0]])
    assert expected.points == {(): 6, (("each1", 0),): 5}


def test_only_an_uncaught_failure_ends_the_run():
    expected = expect(case_of(Fail("fail1", caught=True), Task("task1"), Fail("fail2"), Task("task2")))
    assert (expected.status, [done.step.id for done in expected.occurrences]) == ("failed", ["task1"])


def test_a_comparison_on_which_engines_differ_is_refused():
    with pytest.raises(InvalidCase, match='if1 compares 0 with "0"'):
        expect(case_of(each([0], If("if1", Condition(item(), "0"), ()))))


def test_a_run_of_absurd_length_is_refused():
    with pytest.raises(InvalidCase, match="more than 100,000 steps"):
        expect(case_of(Repeat("repeat1", 10**9, (Task("task1"),))))


def test_lookalike_values_all_differ():
    values = [0, 0.0, False, "", "0", None, MISSING, [], {}, [0], [False], {"k": 0}, {"k": False}, 1, 1.0, True]
    assert [(a, b) for a in values for b in values if same(a, b) != (a is b)] == []
    assert same([1], [1.0], one_number_type=True)
    assert not same(1, True, one_number_type=True)
