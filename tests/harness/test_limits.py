import pytest

from loopcheck.baseline.folder import abilities, vanished
from loopcheck.campaign.coverage import Coverage
from loopcheck.protocol.messages import FROM_ENGINE
from loopcheck.reporting.triggers import in_words, summary
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.kinds import VALUE_KINDS
from loopcheck_strategies.traits import Trait

LIMITED = Capabilities(limits={"pauses": 32}, never_values={"nul"})


@pytest.mark.parametrize(
    ("now", "lost"),
    [
        (LIMITED, []),
        (Capabilities(), []),
        (Capabilities(limits={"pauses": 100}), []),
        (Capabilities(limits={"pauses": 4}), ["pauses over 4"]),
        (Capabilities(limits={"rows": 500}, never_values={"astral"}), ["astral values", "rows over 500"]),
    ],
)
def test_a_tighter_limit_is_a_lost_capability(now, lost):
    assert vanished(abilities(LIMITED), now) == lost


def test_limits_travel_over_the_protocol():
    declared = '{"features": ["bare"], "limits": {"pauses": 32}, "never_values": ["nul"]}'
    line = f'{{"type": "engine", "protocol": 1, "name": "toy", "capabilities": {declared}}}'
    assert FROM_ENGINE.validate_json(line).capabilities == LIMITED


def test_coverage_names_only_what_the_engine_could_reach():
    gaps = set(Coverage().gaps(LIMITED))
    assert {"size=pauses>10", "odd_value=astral", "likeness=names"} <= gaps
    assert not gaps & {"size=pauses>32", "size=lanes>10", "odd_value=nul", "odd_value=over-53-bits"}


def test_a_trigger_tells_the_highest_threshold_and_the_finest_kind():
    trigger = {Trait("size", "pauses>10"), Trait("size", "pauses>100"), Trait("size", "pauses>32")}
    trigger |= {Trait("answer", kind) for kind in ("number", "over-32-bits", "over-53-bits")}
    assert summary(frozenset(trigger)) == "an integer of over 53 bits as an answer and more than 100 pauses"


def test_every_kind_of_value_has_words_of_its_own():
    for kind in VALUE_KINDS:
        assert in_words(frozenset({Trait("value", kind)})).split()[1:-3] != kind.split("-")


def test_a_baseline_without_long_cases_loses_only_what_ordinary_cases_reach():
    before = Capabilities().features | {"records task", "records ask"}
    assert vanished(before, LIMITED) == []
    assert vanished(before, Capabilities(limits={"pauses": 4})) == ["pauses over 4"]
