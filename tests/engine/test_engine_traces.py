"""The engine against recorded runs of FastGPT 4.16.0."""

import json
from pathlib import Path

import pytest

from loopcheck_engine import Engine, load

DATA = Path(__file__).parents[1] / "data" / "fastgpt"
TRACES = sorted((DATA / "traces").glob("*.json"))


def replay(trace, cold=False, **options):
    program = load(trace)
    chat, turns = Engine(program, **options).chat(), []
    for turn in trace["turns"]:
        if cold:
            chat = Engine(program, **options).restore(chat.save())
        turns.append(chat.send(turn["input"], turn.get("requestVariables")).to_trace())
    return turns, chat.detail_trace()


def exact(value):
    """Python takes 0 for false and 1.0 for 1; JSON text does not."""
    return json.dumps(value, sort_keys=True, indent=1)


def recorded_turns(trace):
    return [{key: value for key, value in turn.items() if key != "requestVariables"} for turn in trace["turns"]]


@pytest.mark.parametrize("cold", [False, True], ids=["warm", "cold"])
@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.stem)
def test_a_recorded_run_replays(path, cold):
    trace = json.loads(path.read_bytes())
    turns, detail = replay(trace, cold)
    assert exact(turns) == exact(recorded_turns(trace))
    assert exact(detail) == exact(trace["detail"])
