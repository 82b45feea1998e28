"""LangGraph's scripts say what the harness says, and hold only what their case uses."""

from dataclasses import replace

import pytest
from langgraph.errors import EmptyInputError
from langgraph.pregel import _loop

import loopcheck
from loopcheck.adapters.langgraph import LangGraphAdapter
from loopcheck.adapters.langgraph.export import script
from loopcheck.contract import claims
from loopcheck.contract.conversation import Listed, Place
from loopcheck.reporting.export.handover import reproduction_of
from loopcheck_strategies.actions import move
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.workflow import Ask, Attempt, Call, Const, Fail, Parallel, Reply, Subworkflow, Task
from shorthand import case_of, each, item, out, var

ADAPTER = LangGraphAdapter()


@pytest.fixture
def unformatted(monkeypatch):
    """Formatting takes two processes for each script."""
    monkeypatch.setattr(script, "formatted", str)


def reproduction(case):
    return reproduction_of(loopcheck.examine(case, ADAPTER), ADAPTER)


def error_of(reproduced):
    try:
        exec(ADAPTER.export(reproduced).text, {"__name__": "__main__"})
    except Exception as error:
        return error
    return None


@pytest.mark.usefixtures("unformatted")
def test_a_script_fails_just_when_the_harness_does():
    grammar, verdicts = Grammar(ADAPTER.capabilities, Profile(max_steps=4, max_pauses=2)), set()
    for number in range(20):
        examination = loopcheck.examine(grammar.generate(0, number).case, ADAPTER)
        error = error_of(reproduction_of(examination, ADAPTER))
        verdicts.add(error is None)
        if not examination.violations:
            assert error is None, number
        elif not isinstance(error, AssertionError):
            assert error is not None, number
            assert str(error)[:15] in examination.violations[0].error, number
    assert verdicts == {False, True}


WATCHED = case_of(
    Call("call1", "sub1", Const("x")),
    Reply("reply1"),
    Task("task2", output=Const(1)),
    subworkflows=(Subworkflow("sub1", (each([0], Ask("ask1"), Task("task1", (item(), out("ask1")))),)),),
    second_run=True,
)
TASK1, TASK2, PATH = Place("task1", ("call1",)), Place("task2"), (("call1", 0), ("each1", 0))


@pytest.mark.usefixtures("unformatted")
@pytest.mark.parametrize(
    ("options", "right", "mistake"),
    [
        ({}, claims.Saw(1, TASK1, 0, 1, "ask1#1b"), {"value": "ask1#1"}),
        ({"api": "functional"}, claims.Saw(0, TASK1, 0, 0, 0, by_type=True), {"value": False}),
        ({}, claims.Ran(0, (TASK1, TASK2)), {"tasks": (TASK2, TASK1)}),
        ({}, claims.Ran(1, (TASK2, TASK2), among=(TASK2,), complete=False), {"complete": True}),
        ({}, claims.Ended(1, "done"), {"status": "failed"}),
        ({"async": True}, claims.Replied(0, "reply1", 1), {"times": 2}),
        ({"method": "stream-values"}, claims.Replied(1, "reply1", 1), {"times": 0}),
        ({}, claims.Recorded(0, "task1", PATH, 1), {"times": 2}),
        ({"method": "stream-updates"}, claims.Recorded(1, "ask1", PATH, 1), {"times": 2}),
    ],
)
def test_a_right_claim_holds_and_a_wrong_one_fails(options, right, mistake):
    reproduced = reproduction(replace(WATCHED, script=replace(WATCHED.script, options=options)))
    assert error_of(replace(reproduced, claim=right)) is None
    assert isinstance(error_of(replace(reproduced, claim=replace(right, **mistake))), AssertionError)


@pytest.mark.usefixtures("unformatted")
def test_the_points_of_a_failed_subgraph_count():
    reproduced = reproduction(case_of(Attempt("attempt1", (Task("task1"), Fail("fail1")))))
    assert error_of(replace(reproduced, claim=claims.Totals(0, "points", (), 1))) is None


@pytest.mark.usefixtures("unformatted")
def test_an_open_ask_keeps_its_id_and_an_answered_one_does_not():
    whole = reproduction(case_of(Parallel("parallel1", ((Ask("ask1"),), (Ask("ask2"),)))))
    halfway = replace(whole, conversation=whole.conversation[:2])
    answered, still_open = (claims.KeepsId(0, Listed(Place(ask), 0, alone=False)) for ask in ("ask1", "ask2"))
    assert error_of(replace(halfway, claim=still_open)) is None
    assert isinstance(error_of(replace(halfway, claim=answered)), AssertionError)


@pytest.mark.usefixtures("unformatted")
def test_a_clean_refusal_of_none_counts_as_fixed(monkeypatch):
    case = case_of(Ask("ask1"), answers={"ask1": (None,)}, moves=(move("bare"),))
    reproduced = reproduction(case)
    real = _loop.map_command

    def as_proposed_upstream(cmd):
        if cmd.resume is None:
            raise EmptyInputError("Received empty Command input")
        return real(cmd)

    monkeypatch.setattr(_loop, "map_command", as_proposed_upstream)
    assert error_of(reproduced) is None
    assert loopcheck.examine(case, ADAPTER).violations == []


def test_a_plain_case_has_a_plain_script():
    text = ADAPTER.export(reproduction(case_of(Ask("ask1"), options={"api": "functional"}))).text
    assert text.partition("\n\n")[2] == PLAIN_SCRIPT


PLAIN_SCRIPT = """\
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.types import Command, interrupt


@entrypoint(checkpointer=InMemorySaver())
def graph(state):
    interrupt("ask1")
    return {}


config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
asks = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config).get("__interrupt__", [])
assert not asks, asks
"""


def test_text_stays_text_in_a_script():
    text = '\'"""\\\n{state} NodeError \u2028 # coding: rot13'
    loop = each([text, "b"], Ask("ask1"), Task("task1", (item(), var())), concurrent=True)
    case = case_of(loop, variables={"var1": text}, answers={"ask1": (text,)}, moves=(move(cold=True),))
    claim = claims.Saw(0, Place("task1", (text,)), 0, 1, text)
    assert error_of(replace(reproduction(case), sentence=text, claim=claim)) is None
