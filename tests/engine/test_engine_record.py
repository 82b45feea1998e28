"""Rows are stored as an append-only log, and nothing of them is lost on the way."""

import json
from itertools import count
from pathlib import Path

import pytest

from loopcheck_engine import Engine, SnapshotError, load

PROGRAM = load((Path(__file__).parents[1] / "data/fastgpt/traces/array-form-each.json").read_bytes())
# The second answer holds the words by which saved text is taken apart.
MESSAGES = ["go", '{"x": "first"}', '{"x": {"a": 1, "rows": [[1]], "rows_at": 5, "crc32": 7}}', '{"x": 0}', "again"]


def engine():
    return Engine(PROGRAM, clock=count().__next__)


def after(messages):
    chat = engine().chat()
    for message in messages:
        chat.send(message)
    return chat


def test_the_state_and_each_turns_rows_hold_the_whole_chat():
    state, log = engine().chat().save_state(), []
    for message in MESSAGES:
        chat = engine().restore(state)
        log.append(chat.send(message).save_rows())
        state = chat.save_state()
    restored = engine().restore(state, rows=log)
    assert restored.detail() == after(MESSAGES).detail()
    assert json.loads(restored.save())["rows"] == [row for line in log for row in json.loads(line)]


@pytest.mark.parametrize("reads", [False, True])
def test_saving_and_reading_in_any_order_neither_lose_nor_repeat_a_row(reads):
    chat = engine().chat()
    for number, message in enumerate(MESSAGES, 1):
        chat = engine().restore(chat.save()) if number % 2 else chat
        chat.send(message)
        if reads:
            chat.save()
            assert chat.detail() == after(MESSAGES[:number]).detail()
    assert chat.save() == after(MESSAGES).save()
    assert chat.detail() == after(MESSAGES).detail()


@pytest.mark.parametrize("line", ["", "[[1,", "[5]", "{}", '[[null,null,"a"]]'])
def test_damaged_rows_are_refused(line):
    with pytest.raises(SnapshotError):
        engine().restore(after(["go"]).save_state(), rows=[line])


def test_a_chat_that_was_saved_in_format_1_goes_on():
    chat = engine().restore(Path(__file__).with_name("chat-format-1.json").read_text())
    for message in MESSAGES[2:]:
        chat.send(message)
    assert engine().restore(chat.save()).detail() == after(MESSAGES).detail()
