import pytest

from loopcheck_strategies.capabilities import EVERYTHING, Capabilities
from loopcheck_strategies.case import Case
from loopcheck_strategies.grammar import Drawn, Grammar
from loopcheck_strategies.kinds import parts
from loopcheck_strategies.pseudocode import pseudocode
from loopcheck_strategies.shrinker import shrink
from loopcheck_strategies.sizes import sizes_of
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.traits import traits
from loopcheck_strategies.validity import validate
from loopcheck_strategies.workflow import Ask, Call, Condition, Const, ForEach, If, Ref, Subworkflow, Task, Workflow


def asks_on_a_later_iteration(case):
    return any(index for ask in Drawn.of(case).expected[0].asks for _, index in ask.path)


def failing_cases(predicate, count, grammar=None):
    grammar = grammar or Grammar()
    found = (grammar.generate(0, number).case for number in range(2000))
    return [case for case, _ in zip(filter(predicate, found), range(count), strict=False)]


@pytest.mark.parametrize("case", failing_cases(asks_on_a_later_iteration, 25))
def test_every_start_reaches_the_same_minimum(case):
    small = shrink(case, asks_on_a_later_iteration)
    assert pseudocode(small.workflow) == 'each1: for each of ["a", "b"]\n    ask1: ask'
    assert (small.script.answers, small.script.moves, small.script.second_run) == ({}, (), False)


def test_the_value_that_matters_is_kept():
    def answers_false(case):
        return any(ask.output is False for ask in Drawn.of(case).expected[0].asks)

    for case in failing_cases(answers_false, 10):
        small = shrink(case, answers_false)
        assert (small.workflow.size, repr(small.script.answers)) == (1, "{'ask1': (False,)}")


def test_candidates_are_valid_supported_new_and_within_the_budget():
    capabilities = Capabilities(frozenset({"bare", "set", "add", "if", "repeat", "stop", "parallel", "call", "index"}))
    for case in failing_cases(asks_on_a_later_iteration, 15, Grammar(capabilities)):
        tried = []

        def still_fails(candidate, tried=tried, size=case.workflow.size):
            validate(candidate)
            assert unsupported(candidate, Drawn.of(candidate).expected, capabilities) is None
            tried.append(repr(candidate))
            return candidate.workflow.size >= size - 3

        shrink(case, still_fails, capabilities=capabilities, budget=20)
        assert 0 < len(set(tried)) == len(tried) <= 20


def shrunk_as_in_a_campaign(fails, count):
    """A campaign refuses a candidate with a trait that the first case lacks."""
    for case in failing_cases(fails, count):
        first = traits(Drawn.of(case), EVERYTHING)

        def still_fails(candidate, first=first):
            return traits(Drawn.of(candidate), EVERYTHING) <= first and fails(candidate)

        yield shrink(case, still_fails)


@pytest.mark.parametrize(
    ("name", "threshold"),
    [
        *[("pauses", 32), ("pauses", 100), ("iterations", 10), ("iterations", 100), ("lanes", 10), ("branches", 10)],
        *[
            ("variables", 20),
            ("options", 10),
            ("depth", 6),
            ("text-length", 4096),
            ("members", 50),
            ("value-depth", 12),
        ],
    ],
)
def test_a_size_shrinks_to_its_threshold(name, threshold):
    def size(case):
        return sizes_of(case, Drawn.of(case).expected[0])[name]

    for small in shrunk_as_in_a_campaign(lambda case: size(case) > threshold, 3):
        assert size(small) == threshold + 1
        assert small.workflow.size <= (threshold + 2 if name in ("branches", "depth") else 4)


@pytest.mark.parametrize(
    ("matters", "least"),
    [
        (lambda part: type(part) is int and part >= 2**31, 2**31),
        (lambda part: type(part) is int and part > 0 and float(part) != part, 2**53 + 1),
        (lambda part: type(part) is str and "\0" in part, "\0"),
        (lambda part: type(part) is dict and "__proto__" in part, {"__proto__": "x"}),
    ],
)
def test_an_answer_shrinks_to_the_part_that_matters(matters, least):
    def fails(case):
        return any(matters(part) for ask in Drawn.of(case).expected[0].asks for part in parts(ask.output))

    for small in shrunk_as_in_a_campaign(fails, 5):
        assert [ask.output for ask in Drawn.of(small).expected[0].asks] == [least]


def test_a_late_pause_does_not_keep_a_loop_long():
    late = If("if1", Condition(Ref("index", "each1"), 40), (Ask("ask1"),))
    case = Case(Workflow((ForEach("each1", Const([*["a"] * 39, None, "a"]), (late,)),)))

    def pauses_once_after_a_null(case):
        run = Drawn.of(case).expected[0]
        return len(run.asks) == 1 and bool(run.lists) and None in run.lists[0][: run.asks[0].path[0][1]]

    assert len(shrink(case, pauses_once_after_a_null).workflow.body[0].items.value) == 2


def test_a_variable_that_nothing_reads_stays_if_the_failure_needs_it():
    variables = {f"var{number}": 0.5 if number == 17 else "x" for number in range(1, 31)}
    body = (ForEach("each1", Const(["a", "b"]), (Ask("ask2"),)), Ask("ask3"))
    small = shrink(Case(Workflow(body, variables)), lambda case: 0.5 in case.workflow.variables.values())
    assert (small.workflow.variables, small.workflow.size) == ({"var1": 0.5}, 1)


def test_suspects_keep_what_they_read_and_the_calls_that_lead_to_them():
    sub = Subworkflow("sub1", (Task("task1"), Task("task2"), Ask("ask1"), Task("task3", (Ref("output", "task1"),))))
    body = (Task("task4"), ForEach("each1", Const(["a"]), (Call("call1", "sub1", Const("x")), Ask("ask2"))))
    tried = []
    shrink(Case(Workflow(body, subworkflows=(sub,))), tried.append, suspects=[{"task3", "ask1"}])
    assert {step.id for step in tried[0].workflow.steps()} == {"each1", "call1", "task1", "ask1", "task3"}
