"""Properties that every fault must have. That the harness finds each is tested with the harness."""

import subprocess
import sys
from contextlib import suppress
from random import Random

import pytest
from engine_builders import engine_for, form, loop, outline, say, workflow, x
from random_graphs import Player, RandomGraph

from loopcheck_engine import AnswerError, SnapshotError
from loopcheck_engine.faults import FAULTS, with_faults

GRAPHS = [RandomGraph(Random(seed)).document() for seed in range(12)]


def test_no_fault_changes_a_run_without_a_pause():
    for seed, document in enumerate(GRAPHS):
        right = Player(document, seed).on_the_spot()
        assert Player(document, seed).on_the_spot(seams=with_faults(*FAULTS)) == right


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_combines_with_others_and_every_request_returns(name):
    rng = Random(name)
    assert FAULTS[name].description.endswith(".")
    for other in rng.sample(sorted(FAULTS), 6):
        player = Player(rng.choice(GRAPHS), 0)
        # These are the two ways in which a faulty engine may refuse. Any other exception fails the test.
        with suppress(AnswerError, SnapshotError):
            player.with_pauses(rng, most_turns=12, seams=with_faults(name, other))


def test_two_faults_in_one_seam_both_show():
    document = workflow(
        "start each, each0 before ask after",
        loop("each", [0], say("before", "b"), form("ask"), say("after", "[{{$each0.currentItem$}}]")),
    )
    chat = engine_for(document, seams=with_faults("falsy-outputs-dropped", "loop-start-rerun")).chat()
    chat.send()
    assert chat.send(x(1)).replies == ["b", "[]"]
    assert outline(chat.detail()) == "start each[1[each0 before each0 before ask after]]"


def test_an_unknown_fault_is_refused_with_the_known_names():
    with pytest.raises(ValueError, match=r"unknown fault 'nope'.*loop-start-rerun.*fastgpt-4\.16"):
        with_faults("nope")


def test_the_correct_engine_imports_no_fault_and_nothing_of_the_harness():
    script = "import sys, loopcheck_engine; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "loopcheck_engine.scheduler" in modules
    assert not {"loopcheck", "loopcheck_strategies", "loopcheck_engine.faults"} & set(modules)
