"""Typed forms and views on the real engines: a right run passes, and its claims can be written as scripts."""

import subprocess
import sys
from contextlib import chdir, closing
from dataclasses import replace
from types import ModuleType

import pytest

import loopcheck
from loopcheck.contract import claims
from loopcheck.contract.conversation import Place, Restore
from loopcheck.reporting.export.handover import reproduction_of
from loopcheck_strategies.actions import move
from loopcheck_strategies.workflow import Ask, Const, Reply, Task
from shorthand import ROOT, case_of, out

pytestmark = pytest.mark.engines
BODY = (Task("task1", output=Const([0])), Reply("reply1"), Reply("reply2"), Ask("ask1"), Task("task2", (out("task1"),)))
ASK = Place("ask1")
ORDER = ("reply1", "reply2")
# Pairs of a true and a false claim.
SAID = claims.Said(0, ORDER, ORDER), claims.Said(0, ORDER[::-1], ORDER)
SAW = claims.Saw(0, Place("task2"), 0, 0, [0]), claims.Saw(0, Place("task2"), 0, 0, [1])
WAITS = claims.Waits(0, (ASK,)), claims.Waits(0, (ASK, ASK))
RECORDED = claims.Recorded(0, "task1", (), 1), claims.Recorded(0, "task1", (), 2)
CARRIERS = ("dataclass", "pydantic", "namedtuple", "messages", "dates", "enum", "sets", "scalars")


@pytest.fixture(autouse=True)
def unformatted(monkeypatch):
    for module in ("langgraph.export.script", "graphon.export"):
        if sys.version_info >= (3, 12) or "graphon" not in module:
            monkeypatch.setattr(f"loopcheck.adapters.{module}.formatted", str)


def passes(export):
    if export.suffix == ".mjs":
        command = ["node", "--input-type=module"]
        result = subprocess.run(command, input=export.text, capture_output=True, text=True)
        assert not result.returncode or "AssertionError" in result.stderr, result.stderr
        return not result.returncode
    module = sys.modules["exported_script"] = ModuleType("exported_script")
    try:
        exec(export.text, vars(module))
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize(
    ("engine", "options", "view", "pair"),
    [
        *(("langgraph", {"carrier": carrier}, None, SAW) for carrier in CARRIERS),
        ("langgraph", {"carrier": "pydantic", "api": "functional"}, None, SAID),
        ("langgraph", {"schema": "dataclass", "carrier": "messages"}, "state", WAITS),
        ("langgraph", {"schema": "pydantic"}, "tasks", WAITS),
        ("langgraph", {"method": "stream-updates"}, "stream", RECORDED),
        ("langgraph", {"method": "stream-updates"}, "ledger", RECORDED),
        ("graphon", {"carrier": "file"}, None, SAW),
        ("graphon", {"carrier": "file-list"}, None, SAID),
        ("graphon", {}, "state", [claims.Holds(0, "number of pause reasons", count) for count in (1, 2)]),
        ("mastra", {"carrier": "dates"}, None, SAID),
        ("mastra", {}, "stored", WAITS),
    ],
)
def test_a_run_passes_and_a_script_tells_a_true_claim_from_a_false_one(engine, options, view, pair):
    if engine == "graphon":
        pytest.importorskip("graphon")
    case = case_of(*BODY, moves=(move(cold=True),), options={**options, "views": True})
    with chdir(ROOT / "tests/adapters/mastra"), closing(loopcheck.Engine(engine).load()) as adapter:
        examination = loopcheck.examine(case, adapter)
        # graphon's `files` output has a finding of its own.
        assert [found for found in examination.violations if "files output" not in found.sentence] == []
        assert len(examination.evidence.history.readings) == 2
        whole = reproduction_of(replace(examination, violations=[]), adapter)
        if view:
            whole = replace(whole, conversation=[whole.conversation[0], Restore()])
            pair = [claims.Shows(0, view, claim, restored=True) for claim in pair]
        assert [passes(adapter.export(replace(whole, claim=claim))) for claim in pair] == [True, False]
