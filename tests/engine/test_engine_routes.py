"""A compiled node does exactly what it did before: the same rows, times, limits and snapshots."""

import math
from itertools import count
from random import Random

import pytest
from engine_builders import add, branch, say, text, var, workflow
from random_graphs import Player, RandomGraph

from loopcheck_engine import Engine, Limits, NodeError, load, routes, scheduler
from loopcheck_engine.faults import with_faults
from loopcheck_engine.inlining import inlined


def compiled_in(program):
    """The first node of each compiled route."""
    return [node.id for node in program.nodes() for route in (node.routes or {}).values() if route.run]


def transcript(monkeypatch, hot_visits, document, seed, node_runs, faults=()):
    """Every turn's rows and state. The clock ticks at each reading, and some calls of a task fail."""
    for module in (routes, scheduler):
        monkeypatch.setattr(module, "HOT_VISITS", hot_visits)
    player, calls = Player(document, seed), count(1)

    def work(node, inputs):
        if next(calls) % 23 == 0:
            raise NodeError("unlucky", points=1)
        return {"out": next(iter(inputs.values()), 0)}, 0.1

    options = {"clock": count().__next__, "limits": Limits(node_runs=node_runs), "seams": with_faults(*faults)}
    chat, turns = Engine(player.program, kinds={"task": work}, **options).chat(), []
    for _ in range(25):
        turn = chat.send(player.answer(chat.pending[0]) if chat.pending else "go")
        turns.append((turn.save_rows(), chat.save_state(), turn.points, turn.error))
    return turns, len(compiled_in(player.program))


@pytest.mark.parametrize(("node_runs", "faults"), [(500, ()), (9, ()), (500, ("fastgpt-4.16", "loop-start-rerun"))])
def test_compiled_equals_uncompiled_on_random_graphs(monkeypatch, node_runs, faults):
    routes_compiled = 0
    for seed in range(15):
        document = RandomGraph(Random(seed)).document()
        hot, compiled = transcript(monkeypatch, seed % 3, document, seed, node_runs, faults)
        assert (hot, 0) == transcript(monkeypatch, math.inf, document, seed, node_runs, faults), f"seed {seed}"
        routes_compiled += compiled
    assert routes_compiled > 50


@pytest.mark.parametrize("node_runs", [5, 6, 7, 8, 500])
def test_a_cycle_without_a_branch_stops_at_the_same_node(monkeypatch, node_runs):
    document = workflow("start a b c a", add("a", "n"), add("b", "n"), add("c", "n"), n=0)
    hot, compiled = transcript(monkeypatch, 0, document, 0, node_runs)
    assert compiled and "node runs" in hot[0][-1]
    assert hot == transcript(monkeypatch, math.inf, document, 0, node_runs)[0]


def test_only_a_node_that_runs_often_is_compiled_and_its_text_stays_text():
    odd = "\"'''\\\n\0\ud800); raise SystemExit #"
    nodes = add("count", odd), text("t", odd + "{{n}}"), branch("test", var(odd), "lessThan", 1000), say("end", odd)
    program = load(workflow("start count t test:IF count, test:ELSE end", *nodes, n=7, **{odd: 0}))
    turn = Engine(program, limits=Limits(node_runs=5000)).chat().send()
    assert (turn.variables[odd], turn.replies) == (1000, [odd])
    assert {row.fields["textOutput"] for row in turn.rows if row.node == "t"} == {odd + "7"}
    assert compiled_in(program) == ["count"]


def test_a_closure_is_merged_with_those_it_calls():
    def above(bound):
        def test(value):
            value += 1
            return value > bound

        return test

    tests = ((above(10), "large"), (above(5), "medium"))

    def size(value):
        for test, name in tests:
            if test(value):
                return name
        return "small"

    def describe(value):
        name = size(value)
        return name, value

    merged = inlined(describe)
    assert list(map(merged, (10, 5, 4))) == [("large", 10), ("medium", 5), ("small", 4)]
    assert merged.__code__.co_names == ()


def test_what_cannot_be_merged_stays_a_call():
    items, growing = (1, 2, 3), [1]

    def last():
        for item in items:  # noqa: B007
            pass
        return item

    def first_large():
        for item in growing:
            if item > 1:
                return item
        return None

    def scaled(factor):
        return [item * factor for item in items]

    def everything():
        a = last()
        b = first_large()
        c = scaled(2)
        return a, b, c

    merged = inlined(everything)
    growing.append(5)
    assert merged is not everything and merged() == (3, 5, [2, 4, 6])


def test_a_function_without_source_is_left_as_it_is():
    function = eval("(lambda: lambda: 1)()")
    assert inlined(function) is function
