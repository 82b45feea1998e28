from random import Random
from statistics import mean
from typing import get_args

import pytest
from hypothesis import find, given, settings

from loopcheck_strategies.capabilities import ALL_FEATURES, EVERYTHING, PREREQUISITES, Capabilities, WorkflowFeature
from loopcheck_strategies.grammar import Drawn, Grammar
from loopcheck_strategies.hypothesis_driver import cases
from loopcheck_strategies.profile import PROFILES, Profile
from loopcheck_strategies.support import features_of, unsupported
from loopcheck_strategies.validity import validate
from loopcheck_strategies.values import FALSY_CLASSES, value_class

CONTAINERS = ["for_each", "concurrent", "collect", "last-result", "repeat", "parallel", "call", "if", "attempt"]
BANNABLE = [*CONTAINERS, "ask", "select", "interview", "set", "add", "reply", "stop", "fail", "caught-fail"]


@pytest.fixture(scope="module")
def sample():
    grammar = Grammar(EVERYTHING)
    return [grammar.generate(0, number) for number in range(1000)]


def test_a_case_depends_only_on_its_seed_and_number(sample):
    assert repr(Grammar(EVERYTHING).generate(0, 700).case) == repr(sample[700].case)
    assert repr(Grammar(EVERYTHING).generate(1, 700).case) != repr(sample[700].case)


def test_cases_are_distinct_and_of_useful_size(sample):
    assert len({repr(drawn.case.workflow) for drawn in sample}) == len(sample)
    assert mean(drawn.case.workflow.size for drawn in sample) >= 12
    assert mean(len(drawn.expected[0].asks) for drawn in sample) >= 3
    assert all(drawn.expected[0].asks for drawn in sample)


def test_every_kind_of_step_is_generated(sample):
    made = {feature for drawn in sample for step in drawn.case.workflow.steps() for feature in features_of(step)}
    assert set(get_args(WorkflowFeature)) - made == {"index", "repeat-index", "call-result", "empty-loop"}


def test_every_falsy_value_appears_bare_in_every_role(sample):
    runs = [drawn.expected[0] for drawn in sample]
    roles = {
        "item": [item for run in runs for items in run.lists for item in items],
        "output": [done.output for run in runs for done in run.occurrences if done.step.kind == "task"],
        "variable": [new for run in runs for _, new in run.writes],
        "answer": [ask.output for run in runs for ask in run.asks],
    }
    for role, values in roles.items():
        assert set(FALSY_CLASSES) <= set(map(value_class, values)), role


def test_an_arm_often_changes_what_its_condition_tested_and_then_pauses(sample):
    def changes_and_pauses(step, asked):
        writes = [inner.variable for inner in step.then[:1] if inner.kind == "set"]
        return writes == [step.condition.ref.name] and any(inner.id in asked for inner in step.then)

    hits = 0
    for drawn in sample:
        asked = {ask.step.id for ask in drawn.expected[0].asks}
        hits += any(changes_and_pauses(step, asked) for step in drawn.case.workflow.steps() if step.kind == "if")
    assert hits >= 10


@pytest.mark.parametrize("seed", range(60))
def test_cases_are_valid_and_within_any_capabilities(seed):
    random = Random(seed)
    features = frozenset(feature for feature in sorted(ALL_FEATURES) if random.random() < 0.7) | {"bare"}
    capabilities = Capabilities(
        features - {feature for feature, needed in PREREQUISITES.items() if needed not in features},
        {container: frozenset(random.sample(BANNABLE, 3)) for container in random.sample(CONTAINERS, 3)},
    )
    grammar = Grammar(capabilities, random.choice(list(PROFILES.values())))
    for number in range(25):
        drawn = grammar.generate(seed, number)
        validate(drawn.case)
        assert unsupported(drawn.case, drawn.expected, capabilities) is None


@pytest.mark.parametrize("size", [1, 2, 3, 7, 200])
def test_max_steps_is_kept(size):
    grammar = Grammar(profile=Profile().sized(size))
    assert size * 0.8 <= max(grammar.generate(0, number).case.workflow.size for number in range(60)) <= size


@settings(max_examples=60, derandomize=True, deadline=None)
@given(cases())
def test_hypothesis_draws_valid_cases_that_pause(case):
    validate(case)
    expected = Drawn.of(case).expected
    assert expected[0].asks
    assert unsupported(case, expected, EVERYTHING) is None


def test_the_strategy_composes_with_others():
    kinds = cases().map(lambda case: {step.kind for step in case.workflow.steps()})
    assert "repeat" in find(kinds, lambda found: "repeat" in found, settings=settings(derandomize=True, database=None))


def test_an_unknown_feature_is_refused():
    with pytest.raises(ValueError, match=r"features: 'paralel' is not valid\. Input should be"):
        Capabilities(frozenset({"bare", "paralel"}))
