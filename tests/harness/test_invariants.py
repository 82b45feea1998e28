"""Each invariant on histories written out by hand."""

import pytest

from loopcheck.contract.messages import Entry, Outcome, Pending, Record, Total
from loopcheck.contract.probe import TaskRun
from loopcheck.contract.requests import Delivery, Request
from loopcheck.execution.history import Breakdown, History, Turn
from loopcheck.invariants import BUILT_IN, Evidence, judge, select
from loopcheck.invariants.model import normalise
from loopcheck_strategies.actions import SendStray
from loopcheck_strategies.capabilities import ALL_FEATURES, Capabilities
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.values import MISSING
from loopcheck_strategies.workflow import Ask, Fail, Parallel, Reply, Task
from shorthand import case_of, each, index, item, out

FEATURES = ALL_FEATURES - {"partial-record", "counters"}
LOOP = case_of(Task("task1"), each(["a", "b"], Ask("ask1"), Task("task2", (index(), out("ask1")), points=2)))
FORK = case_of(Parallel("parallel1", ((Ask("ask1"),), (Ask("ask2"),))))
FIRST, SECOND = (("each1", 0),), (("each1", 1),)
ENTRIES = [Entry("task1"), *(Entry(step, path) for path in (FIRST, SECOND) for step in ("ask1", "task2"))]


def ran(step, *saw, lane=()):
    return TaskRun(step, lane, list(saw))


def paused(**ids):
    return Outcome("paused", [Pending(step, ask_id) for step, ask_id in ids.items()])


def start(outcome, *tasks):
    return Turn(Request(0), list(tasks), outcome)


def answer(ask_id, outcome, *tasks, step="ask1", lane=(), stray=None):
    return Turn(
        Request(0, (Delivery(step, lane, "any", ask_id),), action=stray and SendStray(stray)), list(tasks), outcome
    )


DONE = Outcome("done")
START = start(paused(ask1="1"), ran("task1"))
ONE = answer("1", paused(ask1="2"), ran("task2", 0, "ask1#1"))
TWO = answer("2", DONE, ran("task2", 1, "ask1#2"))
BOTH = start(paused(ask1="1", ask2="2"))


def violations(case, *turns, record=None, control=None, features=FEATURES, invariants=BUILT_IN):
    history = History(list(turns), {0: record} if record else {})
    control = History([], {0: control}) if control else None
    evidence = Evidence(case, Drawn.of(case).expected, history, Capabilities(features), control)
    return select(judge(evidence), evidence, invariants)


def names(*arguments, **keywords):
    return [f"{found.invariant}/{found.symptom}" for found in violations(*arguments, **keywords)]


def test_a_right_history_has_no_violation():
    record = Record(ENTRIES, [Total((), 5, 5.0), Total(FIRST, 2, 2.0, 2, 2)])
    assert names(LOOP, START, ONE, TWO, record=record) == []


def test_parallel_asks_may_come_in_any_order_or_one_at_a_time():
    assert names(FORK, BOTH, answer("2", paused(ask1="1"), step="ask2"), answer("1", DONE)) == []
    assert names(FORK, start(paused(ask2="2")), answer("2", paused(ask1="1"), step="ask2"), answer("1", DONE)) == []


@pytest.mark.parametrize(
    ("turns", "leading"),
    [
        ([answer("1", paused(ask1="9"), ran("task1"))], "no-restart/ran-again"),
        ([ONE, answer("2", paused(ask1="3"), ran("task2", 1, "ask1#2"))], "no-restart/ran-again"),
        ([answer("1", paused(ask1="2"), ran("task2", MISSING, "ask1#1")), TWO], "variable-preserved/lost"),
        ([answer("1", paused(ask1="2"), ran("task2", False, "ask1#1")), TWO], "variable-preserved/changed"),
        ([answer("1", paused(ask1="2"), ran("task2", 0.0, "ask1#1")), TWO], "variable-preserved/changed"),
        ([ONE, answer("2", DONE, ran("task2", 1, "ask1#1"))], "asked-once/wrong-answer"),
        ([answer("1", DONE, ran("task2", 0, "ask1#1"), ran("task2", 1, "ask1#1"))], "asked-once/never-asked"),
        ([answer("1", paused(ask1="1"))], "asked-once/asked-again"),
        ([answer("1", Outcome("refused", error="no"))], "asked-once/answer-refused"),
        ([ONE, answer("2", DONE)], "right-ending/step-skipped"),
        ([answer("1", Outcome("failed", error="boom"))], "right-ending/failed"),
        ([answer("1", Breakdown("crash", "KeyError: 'x'"))], "right-ending/crash"),
        ([answer("1", Breakdown("hang", "no reply"))], "right-ending/hang"),
        ([answer("1", paused(), ran("task2", 0, "ask1#1"))], "honest-pending/nothing-listed"),
        ([answer("1", paused(ask1="1"), ran("task2", 0, "ask1#1")), answer("1", DONE)], "honest-pending/id-shared"),
        ([ONE, answer("1", DONE, ran("task2", 1, "any"), stray="repeat")], "answer-once/answer-taken-again"),
        ([ONE, answer("1", Breakdown("crash", "boom"), stray="late")], "answer-once/answer-taken-again"),
        ([ONE, answer("2", DONE, ran("task2", 1, "stray answer"))], "answer-once/stray-answer-used"),
    ],
)
def test_the_earliest_divergence_leads(turns, leading):
    assert names(LOOP, START, *turns)[0] == leading


@pytest.mark.parametrize(
    ("turns", "leading"),
    [
        ([start(paused(ask1="1", ask2="1"))], "honest-pending/id-shared"),
        ([BOTH, answer("1", paused(ask1="1", ask2="2"))], "honest-pending/answered-ask-listed"),
        ([BOTH, answer("1", paused(ask2="7"))], "honest-pending/id-changed"),
        ([BOTH, answer("1", DONE)], "asked-once/answer-not-awaited"),
        ([BOTH, answer(None, paused(ask2="2"), stray="ambiguous")], "answer-once/ambiguous-answer-taken"),
    ],
)
def test_several_open_asks(turns, leading):
    assert names(FORK, *turns) == [leading]


@pytest.mark.parametrize("outcome", [Outcome("refused", error="closed"), paused(ask1="2")])
def test_a_repeated_answer_may_be_refused_or_ignored(outcome):
    assert names(LOOP, START, ONE, answer("1", outcome, stray="repeat"), TWO) == []


def test_an_engine_with_one_number_type_may_turn_0_into_0_point_0():
    one = answer("1", paused(ask1="2"), ran("task2", 0.0, "ask1#1"))
    assert names(LOOP, START, one, TWO, features=FEATURES - {"two-number-types"}) == []


def test_a_lost_index_is_not_mistaken_for_a_skip_and_a_rerun():
    [found] = violations(LOOP, START, answer("1", paused(ask1="2"), ran("task2", MISSING, "ask1#1")), TWO)
    assert found.sentence == "task2 in each1[0] should have seen each1.index = 0, but saw nothing."
    assert found.turn == 1


def test_a_value_from_a_sibling_is_a_leak():
    case = case_of(each(["a", "b"], Task("task1", (item(),)), concurrent=True))
    turn = start(DONE, ran("task1", "b", lane=("a",)), ran("task1", "b", lane=("b",)))
    assert names(case, turn) == ["run-isolation/sibling-value"]


def test_reaching_the_scripted_failure_too_early_is_a_skip():
    case = case_of(Ask("ask1"), Fail("fail1"))
    assert names(case, start(Outcome("failed", error="fail1 failed"))) == ["asked-once/never-asked"]
    assert names(case, start(Outcome("failed", error="out of memory"))) == ["right-ending/failed"]


def test_a_swallowed_failure():
    assert names(case_of(Fail("fail1")), start(DONE)) == ["right-ending/failure-lost"]


@pytest.mark.parametrize(
    ("record", "wanted"),
    [
        (Record(ENTRIES[:-1]), "complete-detail-tree/entry-missing"),
        (Record([*ENTRIES, ENTRIES[1]]), "complete-detail-tree/entry-extra"),
        (Record([*ENTRIES[:-1], Entry("task2", FIRST)]), "complete-detail-tree/entry-misplaced"),
        (Breakdown("crash", "boom"), "complete-detail-tree/unreadable"),
        (Record(ENTRIES, [Total((), 7)]), "no-double-count/points-too-high"),
        (Record(ENTRIES, [Total(SECOND, 0)]), "no-double-count/points-too-low"),
        (Record(ENTRIES, [Total(SECOND, 2, 1002.0)]), "no-double-count/seconds-too-high"),
        (Record(ENTRIES, [Total(SECOND, rows_claimed=3, rows_held=2)]), "no-double-count/rows-too-high"),
    ],
)
def test_the_record(record, wanted):
    assert names(LOOP, START, ONE, TWO, record=record) == [wanted]


def test_a_partial_record_and_counters_are_judged_against_the_control():
    features = ALL_FEATURES - {"record"}
    control = Record(ENTRIES[-2:], counters={"steps": 5})
    assert names(LOOP, START, ONE, TWO, record=control, control=control, features=features) == []
    assert names(
        LOOP, START, ONE, TWO, record=Record(ENTRIES[-1:], [], {"steps": 7}), control=control, features=features
    ) == [
        "complete-detail-tree/entry-missing",
        "no-double-count/steps-too-high",
    ]


@pytest.mark.parametrize(("replies", "symptom"), [([], "reply-lost"), (["reply1", "reply1"], "reply-extra")])
def test_replies_add_up(replies, symptom):
    assert names(case_of(Reply("reply1")), start(Outcome("done", (), replies))) == [f"no-double-count/{symptom}"]


def test_what_follows_a_derailment_is_a_consequence_unless_it_alone_is_selected():
    turns, record = (START, ONE, answer("2", DONE)), Record(ENTRIES, [Total((), 3)])
    assert [found.consequence for found in violations(LOOP, *turns, record=record)] == [False, True]
    selected = [invariant for invariant in BUILT_IN if invariant.name == "no-double-count"]
    [found] = violations(LOOP, *turns, record=record, invariants=selected)
    assert (found.invariant, found.consequence) == ("no-double-count", False)


def test_errors_that_differ_only_in_names_and_values_share_a_signature():
    first = normalise("KeyError: 'ask3' of run 7f3a-11 isn't in {\"a\": " + "1, " * 200 + "}\nTraceback")
    assert first == normalise('KeyError: "each12" of run 99 isn\'t in {}') == "KeyError: _ of run _ isn't in _"
