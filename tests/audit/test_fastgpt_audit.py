import json
import shlex

import pytest

from engine.engine_builders import add, branch, call, form, loop, node, reference, say, select, var, workflow
from loopcheck import UsageError
from loopcheck_engine import load
from loopcheck_engine.audit import audit
from workflow_commands import EXAMPLE, FAULTY_TRACES, TRACES, form_of, invoke, written

NUMBER = {"key": "n", "type": "numberInput", "valueType": "number"}
WAIT = select("wait", "ok")


def found(document):
    return [(*finding.defects, finding.node, len(finding.messages)) for finding in audit(load(document)).findings]


def service(node_id, value_type, **fields):
    return node(node_id, "httpRequest468", [], [{"id": "out", "key": "out", "valueType": value_type}], **fields)


@pytest.mark.parametrize(
    ("name", "defect", "culprit", "messages"),
    [
        ("back-edge-form-rows-merged", "F6", "ask", 3),
        ("child-app-answer-text-truncated", "F8", "child", 2),
        ("child-app-variables-reset", "F8", "child", 2),
        ("falsy-answer-lost-on-second-pause", "F1", "s", 3),
        ("falsy-items-lost", "F1", "test", 2),
        ("index-zero-lost", "F1", "s", 2),
        ("input-array-reread-on-resume", "F4", "loop", 3),
        ("join-runs-before-answer", "F3", "join", 1),
        ("loop-reentered-replays-answer", "F5", "loop", 3),
        ("parallel-asks-join-unanswered", "F2", "left", 1),
        ("parallel-asks-one-dropped", "F2", "left", 1),
        ("pause-commits-failed-iteration", "F7", "loop", 2),
    ],
)
def test_each_recorded_defect_is_named_with_its_node(name, defect, culprit, messages):
    path = FAULTY_TRACES / f"{name}.json"
    assert found(path.read_bytes())[0] == (defect, culprit, messages)
    result = invoke("audit", path)
    assert result.exit_code == 1
    assert result.stdout.startswith(defect)
    assert f"at node {culprit}\n" in result.stdout


@pytest.mark.parametrize("path", sorted(TRACES.glob("*.json")), ids=lambda path: path.stem)
def test_no_alarm_on_a_sound_workflow(path):
    never_asks = path.stem in ("array-empty", "array-object-items", "error-conditional-without-break")
    assert invoke("audit", path).exit_code == (3 if never_asks else 0)


def test_the_report_has_the_lost_value_and_a_command_that_shows_it():
    report = invoke("audit", EXAMPLE).stdout
    assert "Lost here: Review.amount = 0" in report
    command = shlex.split(next(line for line in report.splitlines() if "See it:" in line))
    assert "Booked  EUR for the taxi." in invoke(*command[3:]).stdout


def test_a_workflow_without_asks_never_pauses(tmp_path):
    result = invoke("audit", written(tmp_path, workflow("start child", call("child", "absent"))))
    assert (result.exit_code, "never pauses" in result.stdout) == (0, True)
    assert "does not hold the apps that they call: child" in result.stdout


def test_an_unreached_ask_is_named_and_var_reaches_it(tmp_path):
    each = loop("each", var("items"), form("ask"), say("out", "{{$each0.currentIndex$}}"))
    path = written(tmp_path, workflow("start each, each0 ask out", each, items=[]))
    assert "No conversation reached these asks (--var sets a variable" in invoke("audit", path).stdout
    assert invoke("audit", path, "--var", 'items=["a"]').exit_code == 1


def test_a_variable_that_must_come_with_the_request_is_generated(tmp_path):
    each = loop("each", var("items"), form("ask"), say("out", "{{$each0.currentIndex$}}"))
    document = workflow("start each, each0 ask out", each)
    document["chatConfig"]["variables"] = [{"key": "items", "type": "custom", "valueType": "arrayString"}]
    assert 'and the variables {"items": ["text"]}' in invoke("audit", written(tmp_path, document)).stdout


@pytest.mark.parametrize(
    ("field", "can_be_falsy"),
    [
        (NUMBER | {"required": True}, True),
        (NUMBER | {"min": 1}, False),
        (NUMBER | {"min": "1", "max": None}, False),
        ({"key": "n", "type": "input"}, True),
        ({"key": "n", "type": "input", "required": True}, False),
        ({"key": "n", "type": "select", "required": True, "list": [{"value": "a"}]}, False),
        ({"key": "n", "type": "switch"}, True),
    ],
)
def test_only_answers_that_the_form_allows_are_tried(field, can_be_falsy):
    test = branch("test", ["ask", "n"], "equalTo", "undefined")
    document = workflow("start ask wait:key-ok test:IF out", form_of("ask", field), WAIT, test, say("out", "lost"))
    assert bool(found(document)) is can_be_falsy


def test_a_lost_value_that_changes_nothing_is_no_alarm():
    assert not found(workflow("start ask wait:key-ok out", form("ask"), WAIT, say("out", "[{{$ask.x$}}]")))


def test_a_value_that_only_a_service_receives_counts():
    send = node("send", "httpRequest468", [reference("amount", ["ask", "n"])])
    assert found(workflow("start ask wait:key-ok send", form_of("ask", NUMBER), WAIT, send)) == [("F1", "send", 3)]


def test_falsy_results_and_other_branches_of_services_are_tried(tmp_path):
    classes = {"key": "agents", "value": [{"key": "a", "value": "first"}, {"key": "b", "value": "second"}]}
    nodes = node("sort", "classifyQuestion", [classes]), service("get", "number"), WAIT, say("out", "{{$get.out$}}")
    report = invoke("audit", written(tmp_path, workflow("start sort:b get wait:key-ok out", *nodes))).stdout
    assert 'where sort takes its branch "b"\n     where get gives {"out": 0}' in report


def test_a_service_that_fails_after_a_pause_shows_the_early_commit():
    each = loop("each", ["a"], add("count", "n"), WAIT, service("get", "string"))
    assert found(workflow("start each, each0 count wait:key-ok get", each, n=0)) == [("F7", "each", 2)]


def test_answers_are_taken_from_the_conditions():
    ask, gate = form_of("ask", {"key": "code"}, NUMBER), branch("gate", ["ask", "code"], "equalTo", "sesame")
    document = workflow("start ask gate:IF wait:key-ok out", ask, gate, WAIT, say("out", "{{$ask.n$}}"))
    assert json.loads(audit(load(document)).findings[0].messages[1].text) == {"code": "sesame", "n": 0}


def long_interview(length, last_reply):
    names = [f"ask{number}" for number in range(length)]
    return workflow(" ".join(["start", *names, "out"]), *[form_of(name, NUMBER) for name in names], last_reply)


def test_one_early_answer_is_followed_through_a_long_interview():
    assert found(long_interview(12, say("out", "{{$ask3.n$}}"))) == [("F1", "out", 13)]


def test_a_search_that_is_cut_short_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("loopcheck_engine.audit.BUDGET", 500)
    assert invoke("audit", written(tmp_path, long_interview(12, say("out", "bye")))).exit_code == 3
    assert "a sample of" in invoke("audit", written(tmp_path, long_interview(6, say("out", "bye")))).stdout


def test_a_second_defect_is_reported_too():
    child = workflow("start count ask out", add("count", "n"), form("ask"), say("out", "{{n}}"), n=1)
    nodes = form_of("first", NUMBER), call("child", "app"), say("last", "{{$first.n$}}")
    assert {finding[0] for finding in found(workflow("start first child last", *nodes, apps={"app": child}))} == {
        "F1",
        "F8",
    }


def test_a_form_behind_a_file_is_reached_with_one():
    path = TRACES.parent / "form-behind-a-file.json"
    result = invoke("audit", path, "--output", 'Split topics.topics=["a"]')
    assert (result.exit_code, "No difference found in all" in result.stdout) == (0, True)
    played = invoke("play", path, "--say", "hello", "--file", "a.pdf", "--output", 'split.topics=["a"]').stdout
    assert ("? Rate" in played, "Work start" in played, "common:" in played) == (True, True, False)


def test_a_guess_at_what_code_returns_is_inconclusive_until_it_is_set():
    path = TRACES.parent / "code-output-misdeclared.json"
    result = invoke("audit", path)
    assert (result.exit_code, "Way round" in result.stdout) == (3, False)
    assert "--output 'Split topics.topics=VALUE'" in result.stdout
    assert invoke("audit", path, "--output", 'Split topics.topics=["a", "b"]').exit_code == 0


def test_a_dify_file_is_recognised(tmp_path):
    (path := tmp_path / "app.yml").write_text("app:\n  mode: workflow\nkind: app\nversion: 0.3.0\n")
    with pytest.raises(UsageError, match="is a Dify app, which is not supported"):
        invoke("audit", path)


def test_the_reports_are_written(tmp_path):
    invoke("audit", EXAMPLE, "--out", tmp_path)
    [finding] = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert (finding["kind"], finding["node"], finding["blame"]) == ("F1", "Booked", "engine")
