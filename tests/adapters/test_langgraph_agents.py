"""Agents on LangGraph: each way to build one conforms, and the existing invariants see what goes wrong in one."""

import pytest
from agent_cases import busy_agent
from langgraph.prebuilt import ToolNode

import loopcheck
from loopcheck.adapters.langgraph import LangGraphAdapter
from loopcheck.adapters.langgraph.compiler import agent
from loopcheck.reporting.export import export_examined

ADAPTER = LangGraphAdapter()


def symptoms(case):
    return [(violation.symptom, violation.step) for violation in loopcheck.examine(case, ADAPTER).violations]


@pytest.mark.parametrize(
    "options",
    [
        {"agents": "tool-node"},
        {"agents": "tool-node", "async": True, "api": "functional"},
        {"agents": "send", "asking": "validated"},
        {"agents": "middleware", "asking": "validated"},
        {"agents": "middleware-per-call", "async": True, "method": "stream-updates"},
    ],
    ids=str,
)
def test_an_agent_conforms_and_so_does_its_script(options):
    if options["agents"] not in ADAPTER.capabilities.options["agents"]:
        pytest.skip("needs langchain")
    examination = loopcheck.examine(busy_agent("approve", "reject", "edit", **options), ADAPTER)
    assert examination.violations == []
    exec(export_examined(examination, ADAPTER).text, {"__name__": "__main__"})


def test_a_tool_that_runs_again_beside_an_ask_shows(monkeypatch):
    monkeypatch.setattr(agent, "_can_share_node", lambda turn: True)
    assert symptoms(busy_agent("approve")) == [("ran-again", "task2")]


def test_results_that_swap_between_calls_show(monkeypatch):
    combine = ToolNode._combine_tool_outputs

    def swapped(self, outputs, kind):
        outputs[0].content, outputs[-1].content = outputs[-1].content, outputs[0].content
        return combine(self, outputs, kind)

    monkeypatch.setattr(ToolNode, "_combine_tool_outputs", swapped)
    assert {step for _, step in symptoms(busy_agent("approve"))} == {"task6"}
