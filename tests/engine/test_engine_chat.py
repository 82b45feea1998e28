"""Answering, saving and restoring."""

import gc
import json
import re
from pathlib import Path

import pytest
from engine_builders import add, branch, engine_for, form, loop, outline, parallel, say, select, stop, task, workflow, x

from loopcheck_engine import AnswerError, Limits, SnapshotError, Wrapper

TWO_ASKS = workflow(
    "start left join, start right:key-yes join",
    form("left", "for {{$start.userChatInput$}}"),
    select("right", "yes"),
    say("join", "{{$left.x$}} {{$right.selectResult$}}"),
)
ENDLESS = workflow(
    "start again, again0 count ask test:IF s",
    loop("again", None, add("count", "n"), form("ask"), branch("test", ["ask", "x"], "equalTo", "done"), stop("s")),
    n=0,
)


def started(document, **options):
    chat = engine_for(document, **options).chat()
    chat.send("go")
    return chat


def test_pending_asks_describe_themselves():
    left, right = started(TWO_ASKS).pending
    assert (left.node, left.kind, left.description, left.form) == ("left", "userInput", "for go", [{"key": "x"}])
    assert (right.kind, right.options) == ("userSelect", [{"key": "key-yes", "value": "yes"}])
    assert started(ENDLESS).pending[0].via == (Wrapper("loopRunInteractive", "again", 1),)


def test_an_open_ask_keeps_its_id_and_no_id_is_used_twice():
    chat = started(TWO_ASKS)
    left, right = chat.pending
    assert chat.answer({right.id: "yes"}).pending == [left]
    assert chat.send(x(0)).replies == ["0 yes"]
    chat = chat.engine.restore(chat.save_state())
    assert not {ask.id for ask in chat.send("again").pending} & {left.id, right.id}
    assert started(TWO_ASKS).pending == [left, right]


def test_a_refused_answer_changes_nothing():
    chat = started(TWO_ASKS)
    left, right = chat.pending
    chat.answer({right.id: "yes"})
    before = chat.save()
    for answers in ({right.id: "yes"}, {left.id: x(1), "unknown": ""}, {}, {left.id: 1}, {left.id: "[" * 100_000}):
        with pytest.raises(AnswerError):
            chat.answer(answers)
        assert chat.save() == before


def test_an_exception_in_a_node_kind_leaves_the_chat_as_it_was():
    document = workflow(
        "start each, each0 ask count t", loop("each", [1], form("ask"), add("count", "n"), task("t")), n=0
    )
    chat = started(document, kinds={"task": lambda node, inputs: 1 / 0})
    before = chat.save()
    with pytest.raises(ZeroDivisionError):
        chat.send(x(1))
    assert chat.save() == before


def test_chats_on_one_engine_are_separate():
    engine = engine_for(ENDLESS)
    first, second = engine.chat(), engine.chat()
    for chat in (first, second, first, first):
        chat.send("{}")
    assert (first.variables, second.variables) == ({"n": 3}, {"n": 1})


def test_a_new_run_starts_from_the_stored_variables_and_a_request_overrides_them():
    chat = started(ENDLESS)
    chat.send(x("done"))
    assert chat.send("again").variables == {"n": 2}
    assert chat.send(x("more"), {"n": 10}).variables == {"n": 11}


def test_an_ask_that_is_reached_again_while_it_is_open_is_asked_again_afterwards():
    # On a cycle, the edge from the if is a group of its own.
    nodes = form("ask"), branch("side", ["ask", "x"], "isEmpty"), branch("test", ["ask", "x"], "isEmpty")
    document = workflow("start ask test:IF ask, start side:IF ask", *nodes)
    chat = started(document)
    assert [len(chat.send(x(1)).pending) for _ in range(2)] == [1, 0]


def test_the_resume_state_does_not_grow_with_the_iterations():
    chat = started(ENDLESS, limits=Limits(iterations=1000))
    shapes = set()
    for _ in range(300):
        chat.send(x(1))
        shapes.add(re.sub(r"\d+", "0", chat.save_state()))
    assert len(shapes) == 1


@pytest.mark.parametrize("value", ["\ud800", 10**30, 1.0, [[{}]], float("inf")], ids=ascii)
def test_unusual_values_survive_saving(value):
    chat = started(workflow("start first second", form("first"), form("second")))
    chat.send(x(value).replace("Infinity", "1e999"))
    restored = chat.engine.restore(chat.save().encode())
    assert repr(json.loads(restored.save())["snapshot"]["outputs"]["first.x"]) == repr(value)


def test_a_snapshot_without_the_pending_summary_resumes():
    chat = started(ENDLESS)
    saved = json.loads(chat.save())
    del saved["snapshot"]["paused"][0]["bodies"][0]["summary"]
    chat = chat.engine.restore(json.dumps(saved))
    assert not chat.send(x("done")).pending
    assert outline(chat.detail()) == "start again[1[again0 count ask test s]]"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2', "format version 2"),
        ('"format"', '"other"', "not a saved chat"),
        ('"rows":[', '"rows":[[', "not complete, valid JSON"),
        ('"rows":[', '"rows":[5,', "damaged: 0"),
        ('"iteration":1', '"iteration":"1"', "damaged: .*bodies.0.iteration"),
        ('"items":[]', '"items":null', "damaged: snapshot.paused.0.items: Input should be a valid list"),
        ('"id":"ask-3"', '"id":3', "damaged: snapshot.paused.0.bodies.0.level.paused.0.id: "),
        ('"type":"userInput"', '"type":"other"', "damaged: snapshot.paused.0.bodies.0.level.paused.0.type: "),
        ('"iteration":1', '"iteration":0', "no iteration 0"),
        ('"node":"ask"', '"node":"count"', "no node 'count' that pauses"),
        ('"items"', '"things"', r"lacks \['items'\]"),
        ('"skips":{}', '"skips":{"ghost":[]}', "no node 'ghost'"),
        ('"edges":{}', '"edges":{"ask":{"ghost>":true}}', "no such edge into 'ask'"),
        ('"serial":3', '"serial":0', "has not issued"),
    ],
)
def test_a_damaged_chat_is_refused(old, new, message):
    chat = started(ENDLESS)
    assert old in chat.save()
    with pytest.raises(SnapshotError, match=message):
        chat.engine.restore(chat.save().replace(old, new))


def test_a_host_may_rewrite_the_saved_json():
    chat = started(ENDLESS)
    chat.send(x("\ud800 é"))
    rewritten = json.dumps(json.loads(chat.save()), indent=2, sort_keys=True, ensure_ascii=False)
    restored = chat.engine.restore(rewritten)
    assert (restored.pending, restored.detail_trace()) == (chat.pending, chat.detail_trace())


def test_damage_after_the_checksum_is_refused_too():
    chat = started(ENDLESS)
    with pytest.raises(SnapshotError, match="damaged"):
        chat.engine.restore(chat.save_state()[:-1] + ',"rows":[5]}')


def test_a_dropped_program_leaves_nothing_for_the_cycle_collector():
    started(ENDLESS).save()
    gc.collect()
    gc.disable()
    try:
        started(ENDLESS).save()
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_concurrent_items_that_do_not_add_up_are_refused():
    chat = started(workflow("start par, par0 ask", parallel("par", [1, 2], form("ask"))))
    with pytest.raises(SnapshotError, match="do not add up"):
        chat.engine.restore(chat.save().replace('"iteration":2', '"iteration":1'))


def test_a_chat_of_another_workflow_is_refused_but_moving_a_node_is_no_change():
    saved = started(ENDLESS).save()
    moved = {**ENDLESS, "nodes": [{**node, "position": {"x": 1}} for node in ENDLESS["nodes"]]}
    assert engine_for(moved).restore(saved).pending
    with pytest.raises(SnapshotError, match="another workflow"):
        engine_for(json.loads(json.dumps(ENDLESS).replace("done", "finished"))).restore(saved)


def test_the_examples_in_the_docs_run(monkeypatch, capsys):
    root = Path(__file__).parents[2]
    monkeypatch.chdir(root)
    page = (root / "docs" / "reference-engine.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "first" in capsys.readouterr().out
