from dataclasses import replace

import pytest

from loopcheck_strategies.capabilities import AGENT_FEATURES, ALL_FEATURES, Capabilities
from loopcheck_strategies.case import InvalidCase
from loopcheck_strategies.casefile import case_from_json, case_to_json
from loopcheck_strategies.choices import SeededChoices
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.makers import BUILT_IN
from loopcheck_strategies.oracle import expect
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.pseudocode import pseudocode
from loopcheck_strategies.shrinker import shrink
from loopcheck_strategies.validity import validate
from loopcheck_strategies.workflow import Agent, Ask, ModelTurn, Task, ToolCall
from shorthand import ROOT, case_of, out

APPROVAL = Ask("ask2", ("approve", "reject", "edit"))
CALLS = (ToolCall((Ask("ask1"),)), ToolCall((Task("task2", (out("ask2"),)),), (APPROVAL,)))
AGENT = Agent("agent1", (ModelTurn((Task("task1"),), CALLS), ModelTurn((Task("task3", (out("ask1"), out("ask2"))),))))


def run_of(decision):
    occurrences = expect(case_of(AGENT, answers={"ask2": (decision,)})).occurrences
    return {one.step.id: ([occurrences[order].step.id for order in one.after], one.saw) for one in occurrences}


def test_calls_run_side_by_side_between_the_turns():
    assert run_of("edit") == {
        "task1": ([], []),
        "ask1": (["task1"], []),
        "ask2": (["task1"], []),
        "task2": (["ask2"], ["edit"]),
        "task3": (["ask1", "task2"], ["ask1#1", "edit"]),
    }


def test_a_rejected_tool_does_not_run():
    run = run_of("reject")
    assert "task2" not in run
    assert run["task3"] == (["ask1", "ask2"], ["ask1#1", "reject"])


def test_it_is_stored_and_shown_as_the_manual_says():
    assert case_from_json(case_to_json(case_of(AGENT))).workflow.body == (AGENT,)
    assert f"```text\n{pseudocode(case_of(AGENT).workflow)}\n```" in (ROOT / "docs/cases.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("turns", "problem"),
    [
        ((), "has no turn"),
        ((ModelTurn((Task("task1"),)), ModelTurn((), CALLS)), "should call a tool"),
        ((ModelTurn((), (ToolCall(),)),), "empty tool call"),
        ((ModelTurn((), (ToolCall((Task("task1"), Ask("ask1"))),)),), "asks after a task"),
        ((ModelTurn((), (ToolCall((), (Ask("ask1"),)),)),), "is an approval"),
        ((ModelTurn((), (ToolCall((), (APPROVAL, Task("task1"))),)),), "more than one approval"),
        ((ModelTurn((), CALLS), ModelTurn((Task("task3", (out("task2"),)),))), "not in scope"),
        ((ModelTurn((), (CALLS[0], ToolCall((Task("task1", (out("ask1"),)),)))),), "not in scope"),
    ],
)
def test_a_malformed_agent_is_refused(turns, problem):
    with pytest.raises(InvalidCase, match=problem):
        validate(case_of(Agent("agent1", turns)))


def test_shrinking_keeps_only_what_the_failure_needs():
    def has_approval(case):
        return any(step.kind == "agent" and any(call.approval for call in step.calls) for step in case.workflow.steps())

    case = case_of(replace(AGENT, reorder=True))
    only_approval = ModelTurn((), (ToolCall((), (Ask("ask1", ("approve", "reject")),)),))
    assert shrink(case, has_approval).workflow.body == (Agent("agent1", (only_approval,)),)
    assert shrink(case, lambda case: bool(expect(case).asks)).workflow.body == (Ask("ask1"),)


def test_an_engine_without_agents_gets_the_cases_of_a_grammar_without_them():
    capabilities = Capabilities(ALL_FEATURES - AGENT_FEATURES)
    without = Profile(makers=[maker for maker in BUILT_IN if "agent" not in maker.needs])
    for number in range(20):
        grammars = (Grammar(capabilities), Grammar(capabilities, without))
        first, second = (grammar.generate_from(SeededChoices(0, number)) for grammar in grammars)
        assert first == second
