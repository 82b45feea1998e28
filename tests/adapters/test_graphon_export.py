"""A graphon script's verdict is the harness's, on the real engine and on one whose snapshots are damaged."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import loopcheck
from loopcheck.adapters.graphon import GraphonAdapter
from loopcheck.reporting.export import export_examined, reproduction_of, tried_script
from loopcheck_strategies.actions import move
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.profile import DEFAULT
from loopcheck_strategies.workflow import Ask, Repeat, Reply, Task
from shorthand import case_of, each, item, out

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")]

COLD = (move(cold=True),)
LOOP = case_of(
    Task("task1"),
    Repeat("repeat1", 2, (Task("task2"), Reply("reply1"), Ask("ask1"), Task("task3", (out("task1"),)))),
    moves=COLD,
)


@pytest.fixture(scope="module")
def adapter():
    return GraphonAdapter()


def passes(text):
    try:
        exec(compile(text, "reproduction.py", "exec"), {"__name__": "__main__"})
    except (NameError, SyntaxError):
        raise
    except Exception:
        return False
    return True


def test_on_random_cases_a_script_fails_just_if_the_harness_does(adapter):
    grammar = Grammar(adapter.capabilities, replace(DEFAULT, max_steps=6, never=frozenset({"amend"})))

    def verdict(number):
        case = grammar.generate(0, number).case
        # One worker makes the order in which parallel asks appear the same every time.
        case = replace(case, script=replace(case.script, options={**case.script.options, "workers": 1}))
        examination = loopcheck.examine(case, adapter)
        script = export_examined(examination, adapter).text
        assert passes(script) == (not examination.violations), script
        return not examination.violations

    with ThreadPoolExecutor(8) as threads:  # graphon idles at each pause
        assert set(threads.map(verdict, range(24))) == {True, False}


def frame(snapshot):
    return snapshot["container_frames"][0]


def forget_variables(snapshot):
    frame(snapshot)["runtime_data"]["variable_pool"]["variable_dictionary"].pop("task1", None)


def go_back(snapshot):
    for key, value in snapshot.items():
        if "ready" in key:
            snapshot[key] = value.replace('"ask1"', '"task2"')


@pytest.mark.parametrize(
    ("damage", "claim"),
    [
        (lambda snapshot: snapshot["llm_usage"].update(total_tokens=0), "totals"),
        (lambda snapshot: snapshot.update(node_run_steps=0), "counts"),
        (lambda snapshot: frame(snapshot).update(index=1), "recorded"),
        (lambda snapshot: snapshot.update(version="none"), "survives"),
        (forget_variables, "saw"),
        (go_back, "ran"),
    ],
)
def test_a_script_fails_on_the_damaged_engine_and_passes_on_the_real_one(adapter, monkeypatch, damage, claim):
    from graphon.runtime import RuntimeState

    dumps = RuntimeState.dumps

    def damaged_dumps(state):
        snapshot = json.loads(dumps(state))
        damage(snapshot)
        return json.dumps(snapshot)

    with monkeypatch.context() as patch:
        patch.setattr(RuntimeState, "dumps", damaged_dumps)
        reproduction = reproduction_of(loopcheck.examine(LOOP, adapter), adapter)
        script = adapter.export(reproduction).text
        assert reproduction.claim.kind == claim
        assert not passes(script), script
    assert passes(script), script


def test_a_script_runs_by_itself_and_holds_only_what_its_case_uses(adapter):
    case = case_of(each([[1], [2]], Ask("ask1"), Task("task1", (item(),))), moves=COLD)
    script = tried_script(loopcheck.examine(case, adapter), adapter)
    assert (script.standalone, script.warning) == (True, None)
    assert [word for word in ("loopcheck", "Usage", "Stream", "Layer", "Fail", "workers") if word in script.text] == []
    assert script.text.count("\nassert ") == 1
