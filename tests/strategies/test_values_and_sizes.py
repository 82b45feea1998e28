import json
from collections import Counter
from dataclasses import replace
from typing import get_args

import pytest

from loopcheck_strategies.capabilities import ALL_FEATURES, EVERYTHING, Capabilities, Size
from loopcheck_strategies.casefile import case_from_json, dump_case
from loopcheck_strategies.edits import values_in
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.kinds import VALUE_KINDS, kinds_in, parts
from loopcheck_strategies.names import are_alike
from loopcheck_strategies.profile import PROFILES, Profile
from loopcheck_strategies.sizes import THRESHOLDS, passed, sizes_of
from loopcheck_strategies.support import needed_features, unsupported
from loopcheck_strategies.traits import of_scale

ROLES = ("answer", "item", "variable", "output", "input", "result")


def campaign(count, capabilities=EVERYTHING, profile=PROFILES["default"], seed=0):
    grammar = Grammar(capabilities, profile)
    return [grammar.generate(seed, number) for number in range(1, count + 1)]


@pytest.fixture(scope="module")
def sample():
    return campaign(500)


def held_across_a_pause(drawn):
    """Each value that a task reads with a pause since it was made, or straight from the answer, with its role."""
    kinds = {step.id: step.kind for step in drawn.case.workflow.steps()}
    written = {step.variable for step in drawn.case.workflow.steps() if step.kind == "set"}
    made, last_ask = {}, None
    for now in drawn.expected[0].occurrences:
        if now.step.kind == "ask":
            last_ask = now
        for (source, name), value in zip(now.step.refs, now.saw, strict=True) if last_ask else ():
            if source == "output" and kinds[name] == "task":
                if made[name] < last_ask.order:
                    yield "output", value
            elif source == "output":
                yield "answer" if kinds[name] == "ask" else "result", value
            elif source != "index" and (
                last_ask.path[: len(now.path)] == now.path or (source == "variable" and name not in written)
            ):
                yield source, value
        made[now.step.id] = now.order


def test_every_kind_of_value_crosses_a_cold_pause_in_every_role(sample):
    cases = Counter()
    for drawn in sample:
        if "cold" in needed_features(drawn.case, drawn.expected):
            cases.update({(role, kind) for role, value in held_across_a_pause(drawn) for kind in kinds_in(value)})
    assert [(role, kind) for role in ROLES for kind in VALUE_KINDS if not cases[role, kind]] == []


@pytest.mark.parametrize("seed", range(3))
def test_every_threshold_of_a_run_is_passed_early(seed):
    reached = {one for drawn in campaign(200, seed=seed) for one in passed(sizes_of(drawn.case, drawn.expected[0]))}
    of_runs = {name: 10**6 for name in THRESHOLDS if name not in ("text-length", "members", "value-depth")}
    assert set(passed(of_runs)) <= reached


def test_large_values_and_likenesses_are_common(sample):
    found = Counter(trait.detail for drawn in sample for trait in of_scale(drawn.case, drawn.expected[0]))
    assert min(found[name] for name in ("text-length>65535", "members>1000", "value-depth>32")) >= 3
    assert min(found[name] for name in ("names", "items", "answers", "answer-and-value")) >= 25
    assert min(found["odd-lane"], found["odd-option"]) >= 15


def test_every_case_is_valid_and_survives_strict_json(sample):
    for drawn in sample:
        text = dump_case(drawn.case).encode().decode()
        assert repr(case_from_json(json.loads(text, parse_constant=pytest.fail))) == repr(drawn.case)


def test_one_type_of_number_gets_no_integer_that_a_float_cannot_hold():
    drawn = campaign(300, Capabilities(ALL_FEATURES - {"two-number-types"}))
    integers = [abs(part) for one in drawn for part in parts(values_in(one.case)) if type(part) is int]
    assert 2**50 < max(integers) < 2**53


@pytest.mark.parametrize("name", get_args(Size))
def test_a_limit_is_reached_and_kept(name):
    limit = THRESHOLDS[name][0] - 2
    drawn = campaign(200, replace(EVERYTHING, limits={name: limit}))
    assert limit / 2 <= max(sizes_of(one.case, one.expected[0])[name] for one in drawn) <= limit


def test_a_kind_that_the_engine_rules_out_is_never_sent(sample):
    capabilities = replace(EVERYTHING, never_values={"nul", "dotted-key", "odd-lane"})
    for drawn in campaign(200, capabilities):
        assert not kinds_in(values_in(drawn.case)) & {"nul", "dotted-key"}
        assert "odd-lane" not in {trait.detail for trait in of_scale(drawn.case, drawn.expected[0])}
    reasons = {unsupported(drawn.case, drawn.expected, capabilities) for drawn in sample}
    assert "it has a value of the kind nul" in reasons


def test_the_bounds_of_a_profile_hold_for_every_case():
    for drawn in campaign(240, profile=PROFILES["small"]):
        sizes = sizes_of(drawn.case, drawn.expected[0])
        assert (sizes["steps"] <= 8, sizes["pauses"] <= 6, sizes["iterations"] <= 6) == (True, True, True)


def test_pools_of_ones_own_replace_the_built_in_values():
    values = [
        value for drawn in campaign(60, profile=Profile(pools={"mine": ("Mine",)})) for value in values_in(drawn.case)
    ]
    assert kinds_in(values) - {"negative", "like-keyword", "like-number"} == {"upper-case"}


@pytest.mark.parametrize(
    ("names", "alike"),
    [("step2 step21", True), ("a1 aa1", True), ("step01 step1", True), ("ask1 task1 ask12", False), ("a1 b2", False)],
)
def test_names_are_alike(names, alike):
    assert are_alike(names.split()) is alike
