"""What chance alone would seldom give, or only at a great cost."""

from loopcheck_strategies.capabilities import ACTION_FEATURES, ALL_FEATURES, Capabilities
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.workflow import Fail, If


def test_an_action_that_one_option_in_five_allows_is_still_common():
    capabilities = Capabilities(
        (ALL_FEATURES - ACTION_FEATURES) | {"crash"},
        options={"store": ("a", "b", "c", "d", "e")},
        only_with={"crash": {"store": ("e",)}},
    )
    scripts = [Grammar(capabilities).generate(0, 6 * number).case.script for number in range(300)]
    allowing = [script for script in scripts if script.options["store"] == "e"]
    crashing = [script for script in scripts if any(action.kind == "crash" for action in script.actions)]
    assert all(script in allowing for script in crashing)
    assert len(crashing) > 0.4 * len(allowing)


def test_nested_containers_meet_a_failure_after_a_pause():
    cases = (Grammar().generate(0, number).case for number in range(2, 500, 6))
    arms = [arm for case in cases for step in case.workflow.steps() if isinstance(step, If) for arm in step.blocks]
    assert any(arm and isinstance(arm[-1], Fail) and any(step.kind == "ask" for step in arm) for arm in arms)


def test_a_very_long_run_is_restored_seldom_but_near_its_end():
    restored_late = 0
    for seed in range(6):
        drawn = Grammar().generate(seed, 161)
        moves, pauses = drawn.case.script.moves, len(drawn.expected[0].asks)
        cold = [pause for pause in range(pauses) if any(it.kind == "restore" for it in moves[pause % len(moves)])]
        assert (pauses > 100, len(cold) < pauses / 4) == (True, True)
        assert not cold or cold[-1] >= pauses - 4
        restored_late += bool(cold)
    assert restored_late >= 4
