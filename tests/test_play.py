import json
import subprocess
import sys

import pytest

import loopcheck
from engine.engine_builders import form, literal, node, say, select, update, var, workflow
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.errors import UsageError
from loopcheck.reporting.export import export_examined
from loopcheck_engine import Engine, load
from loopcheck_strategies.capabilities import ACTION_FEATURES
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.workflow import Ask, Task
from shorthand import case_of, cli, each, index
from workflow_commands import EXAMPLE, TRACES, form_of, invoke, written


def played(path, *arguments, typed=""):
    return json.loads(invoke("play", path, "--json", *arguments, typed=typed).stdout)


def replies(trace):
    return [reply for turn in trace["turns"] for reply in turn["replies"]]


def saying(*messages):
    return [word for message in messages for word in ("--say", message)]


@pytest.mark.parametrize("path", sorted(TRACES.glob("*.json")), ids=lambda path: path.stem)
def test_a_trace_plays_as_it_was_recorded(path):
    recorded, trace = json.loads(path.read_bytes()), played(path, "--recorded")
    assert list(trace) == ["turns", "detail"]
    for key in ("input", "pause", "variables"):
        assert [turn[key] for turn in trace["turns"]] == [turn[key] for turn in recorded["turns"]]
    assert sorted(replies(trace)) == sorted(replies(recorded))


def test_say_and_fault():
    messages = saying("hello", '{"amount": 0}', "Book")
    assert replies(played(EXAMPLE, *messages)) == ["Booked 0 EUR for the taxi."]
    assert replies(played(EXAMPLE, *messages, "--fault", "fastgpt-4.16")) == ["Booked  EUR for the taxi."]


def test_the_conversation_and_the_tree_are_shown():
    shown = invoke("play", EXAMPLE, "--var", 'claims=["bus", "tea"]', *saying("hi", '{"amount": 3}', "Book")).stdout
    assert "? Confirm [confirm] (in Each claim [claims], iteration 1): Book 3 EUR?\n> Book\nBooked 3 EUR for" in shown
    assert "still paused at Review [review] (in Each claim [claims], iteration 2)" in shown
    assert '   │  ├─ Review [review] (formInput)  {"amount": 3}\n' in shown


def test_prompts_ask_again_until_the_answer_fits():
    result = invoke("play", EXAMPLE, typed="hi\n\nmuch\n501\n12.5\n3\n1\n0\nSkip\n")
    assert "Booked 12.5 EUR for the taxi.\n" in result.stdout
    assert "Skipped the hotel.\nAll claims are reviewed." in result.stdout
    for complaint in ("is required", "Enter a number, such as", "at most 500", "from 1 to 2"):
        assert complaint in result.stderr


def test_each_kind_of_field_gives_its_type(tmp_path):
    options = [{"value": "red"}, {"value": "1"}]
    ask = form_of(
        "ask",
        {"key": "text", "type": "input", "valueType": "string"},
        {"key": "switch", "type": "switch"},
        {"key": "one", "type": "select", "list": options},
        {"key": "many", "type": "multipleSelect", "list": options},
        {"key": "json", "type": "JSONEditor"},
        {"key": "preset", "type": "numberInput", "valueType": "number", "defaultValue": "7"},
        {"key": "skipped", "type": "numberInput"},
    )
    trace = played(written(tmp_path, workflow("start ask", ask)), typed='go\n007\nn\n1\nred, 2\n{"a": null}\n\n\n')
    sent = {"text": "007", "switch": False, "one": "1", "many": ["red", "1"], "json": {"a": None}, "preset": 7}
    assert trace["turns"][1]["input"] == json.dumps(sent)


def test_the_end_of_input_leaves_the_run_paused():
    assert [turn["pause"]["node"] for turn in played(EXAMPLE)["turns"]] == ["review"]


def test_messages_that_fastgpt_takes_silently_get_a_note(tmp_path):
    path = written(tmp_path, workflow("start ask pick", form("ask"), select("pick", "yes")))
    notes = invoke("play", path, *saying("go", "plain text", "no", "more")).stderr
    for note in ("the form counts as empty", 'none of ["yes"]', "starts a new run"):
        assert note in notes


def test_code_never_executes_and_its_stand_in_is_named(tmp_path):
    marker = tmp_path / "ran"
    code = node("calc", "code", [literal("code", f"open({str(marker)!r}, 'w')")], [{"key": "n", "valueType": "number"}])
    path = written(tmp_path, workflow("start calc out", code, say("out", "n={{$calc.n$}}")))
    assert "need a service:\n  calc (code)" in invoke("play", path).stdout
    trace = played(path)
    assert (replies(trace), trace["standIns"]) == (["n=1"], [{"node": "calc", "name": "calc", "type": "code"}])
    assert not marker.exists()


def test_a_workflows_text_cannot_act_on_the_terminal(tmp_path):
    text = "\x1b]0;title\x07[red]\ud83d"
    path = written(tmp_path, workflow("start out pick", say("out", text) | {"name": text}, select("pick", text)))
    result = invoke("play", path, typed="go\n1\n")
    assert "\\x1b]0;title\\x07[red]\\ud83d" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    assert replies(played(path, "--say", "go")) == [text]


def test_a_number_that_json_lacks_is_null(tmp_path):
    path = written(tmp_path, workflow("start set", update("set", var("n"), "many", "number"), n=0))
    assert played(path)["turns"][0]["variables"] == {"n": None}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--var", "claim=1"], "no variable 'claim'; it has: claims"),
        (["--var", "claims"], "KEY=VALUE"),
        (["--fault", "typo"], "unknown fault 'typo'"),
        (["--recorded"], "has no 'turns'"),
        (["--recorded", "--say", "x"], "use one of them"),
    ],
)
def test_bad_options_are_refused(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        invoke("play", EXAMPLE, *arguments)


@pytest.mark.parametrize("command", ["play", "audit"])
def test_a_bad_file_gets_its_place_and_exit_2(tmp_path, command):
    (tmp_path / "cut.json").write_bytes(EXAMPLE.read_bytes()[:400])
    result = cli(command, "cut.json", cwd=tmp_path)
    assert result.returncode == 2
    assert result.stderr.startswith("loopcheck: cut.json: the file is not complete, valid JSON")
    with pytest.raises(UsageError, match="cannot read"):
        invoke(command, tmp_path)


def test_the_commands_cost_help_no_engine_import():
    code = (
        "import sys, loopcheck.cli.play, loopcheck.cli.audit; print({'loopcheck_engine', 'pydantic'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def exported(folder, case, *faults):
    adapter = ReferenceAdapter(faults)
    return written(folder, json.loads(export_examined(loopcheck.examine(case, adapter), adapter).text))


def test_an_export_shows_its_fault_in_play(tmp_path):
    path = exported(tmp_path, case_of(each(["a"], Ask("ask1"), Task("task1", (index(),)))), "falsy-outputs-dropped")
    assert json.loads(path.read_bytes())["expected"]["tasks"] == [{"node": "task1", "reads": [0]}]
    assert 'task1 (variableUpdate)  [0, [0], "done"]' in invoke("play", path, "--recorded").stdout
    faulty = invoke("play", path, "--recorded", "--fault", "falsy-outputs-dropped")
    assert 'task1 (variableUpdate)  [null, [], "done"]' in faulty.stdout


def test_exports_of_generated_cases_play_to_the_oracles_result(tmp_path):
    grammar = Grammar(ReferenceAdapter.capabilities, Profile(never=ACTION_FEATURES))  # which have no FastGPT file
    for number in range(40):
        drawn = grammar.generate(3, number)
        path = exported(tmp_path, drawn.case)
        trace = played(path, "--recorded")
        assert not Engine(load(path.read_bytes())).stand_ins()
        assert (len(trace["turns"]), trace["turns"][-1]["pause"]) == (1 + len(drawn.expected[0].asks), None)
        assert sorted(replies(trace)) == sorted(drawn.expected[0].replies)
