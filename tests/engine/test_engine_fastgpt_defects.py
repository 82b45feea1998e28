"""The recorded runs in which a pause changed FastGPT's result."""

import json

import pytest
from test_engine_traces import DATA, TRACES, exact, recorded_turns, replay

from loopcheck_engine import Engine, load
from loopcheck_engine.faults import FASTGPT_DEFECTS, with_faults

FAULTY = sorted((DATA / "traces-faulty").glob("*.json"))
DEFECT_OF_KIND = {"falsy-output-lost": "falsy-outputs-dropped"}
# Where the right run asks more than the recorded one.
ANSWERS = {
    "loop-reentered-replays-answer": ["1", "2", "3", "4"],
    "parallel-asks-join-unanswered": ["l1", "r1", "l2", "r2"],
    "parallel-asks-one-dropped": ["l", "r"],
}
each_faulty_file = pytest.mark.parametrize("path", FAULTY, ids=lambda path: path.stem)


def answers_for(path, trace):
    if path.stem in ANSWERS:
        return iter(json.dumps({"x": value}) for value in ANSWERS[path.stem])
    return iter(turn["input"] for turn in trace["turns"][1:])


def top_level_unordered(detail):
    return sorted(map(exact, detail))


@each_faulty_file
@pytest.mark.parametrize("way", ["on the spot", "warm", "cold"])
def test_the_engine_gives_the_uninterrupted_result(path, way):
    trace = json.loads(path.read_bytes())
    answers, asked = answers_for(path, trace), []

    def answer(ask):
        asked.append(ask.node)
        return next(answers)

    engine = Engine(load(trace), answer_now=answer if way == "on the spot" else None)
    chat = engine.chat()
    turns = [chat.send("go")]
    while chat.pending:
        chat = engine.restore(chat.save()) if way == "cold" else chat
        turns.append(chat.send(answer(chat.pending[0])))

    right = trace["fault"]["uninterrupted"]
    assert asked == right["asked"]
    assert [reply for turn in turns for reply in turn.replies] == right["replies"]
    assert exact(chat.variables) == exact(right["variables"])
    assert turns[-1].error == right["error"]
    arrange = top_level_unordered if trace.get("timingSensitive") else exact
    assert arrange(chat.detail_trace()) == arrange(right["detail"])


@pytest.mark.parametrize("cold", [False, True], ids=["warm", "cold"])
@pytest.mark.parametrize("path", FAULTY + TRACES, ids=lambda path: path.stem)
def test_all_defects_together_replay_every_recording(path, cold):
    trace = json.loads(path.read_bytes())
    turns, detail = replay(trace, cold, seams=with_faults("fastgpt-4.16"))
    assert exact(turns) == exact(recorded_turns(trace))
    assert exact(detail) == exact(trace["detail"])


@each_faulty_file
def test_the_defect_that_a_recording_names_changes_it_alone(path):
    trace = json.loads(path.read_bytes())
    name = DEFECT_OF_KIND.get(trace["fault"]["kind"], trace["fault"]["kind"])
    assert name in FASTGPT_DEFECTS.values()
    assert replay(trace, seams=with_faults(name)) != replay(trace)
