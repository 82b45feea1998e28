import pytest

from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.grammar import Drawn, Grammar
from loopcheck_strategies.pseudocode import pseudocode
from loopcheck_strategies.shrinker import shrink
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.validity import validate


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
