"""Pausing must not change the result, on graphs that the case grammar cannot make."""

from random import Random

import pytest
from random_graphs import Player, RandomGraph


@pytest.mark.parametrize("first_seed", range(0, 200, 50))
def test_paused_equals_unpaused_on_random_graphs(first_seed):
    pauses = cycles = joins = 0
    for seed in range(first_seed, first_seed + 50):
        rng = Random(seed)
        document = RandomGraph(rng).document()
        player = Player(document, seed)
        paused, count = player.with_pauses(rng)
        assert paused == Player(document, seed).on_the_spot(), f"seed {seed}"
        pauses += count
        cycles += any(node.on_cycle for node in player.program.nodes())
        joins += any(len(node.sources) > 2 for node in player.program.nodes())
    assert pauses > 300
    assert cycles > 20
    assert joins > 20
