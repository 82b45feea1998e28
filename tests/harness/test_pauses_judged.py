"""The order of replies and the views of a paused run, on histories written out by hand."""

import pickle
from dataclasses import replace

import pytest

import loopcheck
from loopcheck import Entry, Outcome, Pending, Record, Total, View
from loopcheck.adapters.reference import ReferenceAdapter, _ReferenceSession
from loopcheck.contract.probe import TaskRun
from loopcheck.contract.requests import Delivery, Request
from loopcheck.execution.history import History, Reading, Turn
from loopcheck.invariants import Evidence, judge
from loopcheck_strategies.actions import move
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.workflow import Ask, Parallel, Reply, Task
from shorthand import case_of, each

CAPABILITIES = Capabilities({"bare", "reply", "pending-view", "record", "points", "counters", "views"})
ONE, TWO, THREE, ASK = Reply("reply1"), Reply("reply2"), Reply("reply3"), Ask("ask1")
WAITING = [Pending("ask1")]


def symptoms(body, first="", second="", tasks=(), readings=(), record=None, control=None):
    """A run that pauses once, and sends the replies of these numbers before and after."""
    case = case_of(*body)
    turns = [
        Turn(Request(0), list(tasks), Outcome("paused", WAITING, [f"reply{n}" for n in first])),
        Turn(Request(0, (Delivery("ask1", (), "any", None),)), [], Outcome("done", (), [f"reply{n}" for n in second])),
    ]
    history = History(turns, {0: record} if record else {}, readings=list(readings))
    evidence = Evidence(case, Drawn.of(case).expected, history, CAPABILITIES, control and History([], {0: control}))
    return [f"{found.invariant}/{found.symptom}".removeprefix("no-double-count/") for found in judge(evidence)]


FORKED = (Parallel("parallel1", ((ASK, ONE), (TWO,))), THREE)
ITEMS = (ASK, each(["a", "b"], ONE, TWO, concurrent=True))


@pytest.mark.parametrize(
    ("body", "first", "second", "wanted"),
    [
        ((ONE, ASK, TWO), "1", "2", []),
        ((ONE, ASK, TWO), "", "12", []),
        ((ONE, ASK, TWO), "12", "", ["reply-early"]),
        ((ONE, ASK, TWO), "", "21", ["reply-out-of-order"]),
        (FORKED, "2", "13", []),
        (FORKED, "", "123", []),
        (FORKED, "", "213", []),
        (FORKED, "", "132", ["reply-out-of-order"]),
        (FORKED, "23", "1", ["reply-early"]),
        (ITEMS, "", "1122", []),
        (ITEMS, "", "1212", []),
        (ITEMS, "", "2112", ["reply-out-of-order"]),
        ((ASK, each(["a", "b"], ONE, TWO)), "", "1122", ["reply-out-of-order"]),
        ((ASK, ONE), "", "11", ["reply-extra"]),
    ],
)
def test_replies_follow_the_partial_order(body, first, second, wanted):
    assert symptoms(body, first, second) == wanted


TASK, ASKED = Entry("task1"), Entry("ask1")


def shown(*views):
    """The first is read at the pause, and any second after a restore."""
    readings = [Reading(0, bool(number), [view]) for number, view in enumerate(views)]
    return symptoms((Task("task1", points=2), ASK), tasks=[TaskRun("task1", (), [])], readings=readings)


@pytest.mark.parametrize(
    ("pending", "record", "wanted"),
    [
        (None, None, []),
        (WAITING, Record([TASK], [Total((), 2)]), []),
        (None, Record([TASK, ASKED]), []),
        ([], None, ["honest-pending/open-ask-unlisted"]),
        (WAITING * 2, None, ["honest-pending/ask-extra"]),
        (None, Record([]), ["complete-detail-tree/entry-missing"]),
        (None, Record([TASK, TASK]), ["complete-detail-tree/entry-extra"]),
        (None, Record([TASK], [Total((), 4)]), ["points-too-high"]),
    ],
)
def test_a_view_shows_what_has_happened_so_far(pending, record, wanted):
    assert shown(View("state", pending, record)) == wanted


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        ({}, []),
        ({"entries": [TASK]}, ["complete-detail-tree/entry-changed"]),
        ({"counters": {"steps": 0}}, ["steps-changed"]),
        ({"values": {"owner": False}}, ["variable-preserved/owner-changed"]),
    ],
)
def test_a_view_comes_through_a_restore(change, wanted):
    record = Record([TASK, ASKED], [], {"steps": 2}, {"owner": 0})
    assert shown(View("state", None, record), View("state", None, replace(record, **change))) == wanted


def test_a_value_that_pausing_changed_is_no_miscount():
    record, control = Record([ASKED], values={"owner": None}), Record(values={"owner": "me"})
    assert symptoms((ASK,), record=record, control=control) == ["variable-preserved/owner-changed"]


READ = case_of(Task("task1"), ASK, ONE, moves=(move(cold=True),), options={"views": True})


def test_views_are_read_at_a_pause_and_after_a_restore_but_only_if_declared():
    adapter = ReferenceAdapter()
    history = loopcheck.examine(READ, adapter).evidence.history
    assert [(reading.turn, reading.restored) for reading in history.readings] == [(0, False), (0, True)]
    assert pickle.loads(pickle.dumps(history)) == history
    adapter.capabilities = replace(adapter.capabilities, features=adapter.capabilities.features - {"views"})
    assert loopcheck.examine(READ, adapter).evidence.history.readings == []


def test_a_reader_that_crashes_is_a_finding_and_a_malformed_view_is_the_adapters_fault(monkeypatch):
    def crash(self, run):
        raise loopcheck.EngineCrash("no such run")

    monkeypatch.setattr(_ReferenceSession, "views", crash)
    [violation] = loopcheck.examine(READ, ReferenceAdapter()).violations
    assert str(violation.signature) == "right-ending / unreadable / view / no such run"
    monkeypatch.setattr(_ReferenceSession, "views", lambda self, run: [View("state", ["ask1"])])
    with pytest.raises(loopcheck.AdapterError, match="not a Pending, in the view 'state'"):
        loopcheck.examine(READ, ReferenceAdapter())
