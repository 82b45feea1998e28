import json
from pathlib import Path

import pytest

from loopcheck_strategies.capabilities import EVERYTHING
from loopcheck_strategies.case import InvalidCase
from loopcheck_strategies.casefile import case_to_json, dump_case, load_case
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.workflow import Ask, Call, Const, Parallel, Repeat, Set, Stop, Subworkflow, Task
from shorthand import case_of, each, item, out, var

SAMPLE = case_of(each([0, "é"], Ask("ask1"), Task("task1", (item(),))), answers={"ask1": (0.0, False)})


def saved(tmp_path, content):
    path = tmp_path / "case.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_cases_survive_a_file_type_exactly(tmp_path):
    grammar = Grammar(EVERYTHING)
    for number in range(200):
        case = grammar.generate(3, number).case
        assert repr(load_case(saved(tmp_path, dump_case(case)))) == repr(case)


def test_a_file_of_format_1_opens_whole():
    path = Path(__file__).parent / "format-1.json"
    case = load_case(path)
    stored, now = json.loads(path.read_bytes()), case_to_json(case)
    assert now["workflow"] == stored["workflow"]
    assert now["script"] == stored["script"] | {
        "moves": [
            [{"kind": "restore"}, {"kind": "answer", "send": "id", "pick": 0}],
            [{"kind": "restore"}, {"kind": "answer", "send": "bare", "pick": 2}, {"kind": "stray", "how": "repeat"}],
        ]
    }
    assert len({step.kind for step in case.workflow.steps()}) == 13


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    text = json.dumps(case_to_json(SAMPLE), indent=1, ensure_ascii=False).replace("\n", "\r\n")
    assert repr(load_case(saved(tmp_path, text.encode(encoding)))) == repr(SAMPLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (dump_case(SAMPLE)[:90], "not valid JSON.*line"),
        ("", "not valid JSON"),
        ("[]", "not a loopcheck file"),
        ('{"format": 3, "anything": 1}', "has format 3.*upgrade loopcheck"),
        ('{"format": 2, "workflow": {"body": []}, "script": {"moves": [[]]}}', "exactly one action"),
        ('{"format": 1}', "workflow: Field required"),
        (dump_case(SAMPLE).replace('"reads"', '"raeds"'), "raeds: unknown key"),
        (dump_case(SAMPLE).replace('"script"', '"scirpt"'), "scirpt: unknown key"),
        (dump_case(SAMPLE).replace('"points": 1', '"points": 1, "points": 2'), '"points" appears twice'),
        (dump_case(SAMPLE).replace("0.0", "NaN"), "NaN is not a JSON value"),
        (dump_case(SAMPLE).replace('"task1"', '"x\'); import os #1"'), "id: String should match"),
        ("[" * 100_000, "nested too deeply"),
        (" " * 5_000_001, "larger than"),
    ],
    ids=lambda value: value[:30].strip() or "blank",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InvalidCase, match=f"case.json.*{message}"):
        load_case(saved(tmp_path, content))


def test_a_whole_number_may_be_written_as_a_fraction(tmp_path):
    case = case_of(Repeat("repeat1", 2, (Ask("ask1"), Task("task1", points=3))))
    text = dump_case(case).replace('"limit": 2', '"limit": 2.0').replace('"points": 3', '"points": 3e0')
    assert dump_case(load_case(saved(tmp_path, text))) == dump_case(case) != text
    with pytest.raises(InvalidCase, match="limit: Input should be a valid integer"):
        load_case(saved(tmp_path, text.replace("2.0", "2.5")))


def deep(depth):
    step = Ask("ask1")
    for level in range(depth):
        step = each(["a"], step, id=f"each{level}")
    return step


RACE = Parallel("parallel1", ((Set("set1", "var1", Const(1)),), (Task("task1", (var(),)),)))


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (case_of(each(["a"], Ask("ask1")), Task("task1", (out("ask1"),))), "task1 reads the output of ask1"),
        (case_of(Ask("ask1"), Ask("ask1")), "ask1 is used 2 times"),
        (case_of(RACE, variables={"var1": 0}), "race on the variable var1"),
        (case_of(each(["a", "a"], Ask("ask1"), concurrent=True)), "must be distinct"),
        (case_of(each(["a"], Stop("stop1"), concurrent=True)), "stop1 is not directly inside"),
        (case_of(each(["a"])), "each1 has an empty body"),
        (case_of(Ask("ask1", ("yes",)), answers={"ask1": ("no",)}), "not an option of ask1"),
        (case_of(Ask("ask1"), answers={"ask2": (1,)}), "answers ask2"),
        (case_of(Ask("ask1"), subworkflows=(Subworkflow("sub1", (Call("call1", "sub1", Const(0)),)),)), "call1 calls"),
        (case_of(deep(45)), "nested more than 40 deep"),
    ],
)
def test_a_case_without_one_right_result_is_refused(tmp_path, case, message):
    with pytest.raises(InvalidCase, match=message):
        load_case(saved(tmp_path, dump_case(case)))
