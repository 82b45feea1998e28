"""References, templates, coercion, casting, conditions and updates."""

import json
import math

import pytest
from engine_builders import (
    branch,
    copy,
    engine_for,
    form,
    literal,
    node,
    reference,
    say,
    text,
    update,
    var,
    workflow,
    x,
)

from loopcheck_engine import MISSING, Engine, load
from loopcheck_engine.conversion import cast, coerce
from loopcheck_engine.values import render, stringify


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (MISSING, ""),
        (None, "null"),
        (True, "true"),
        (3.0, "3"),
        (-0.0, "0"),
        (0.1 + 0.2, "0.30000000000000004"),
        (1e20, "100000000000000000000"),
        (1e21, "1e+21"),
        (0.000001, "0.000001"),
        (1.5e-7, "1.5e-7"),
        (math.nan, "NaN"),
        (10**400, "Infinity"),
        ({"b": [1.0, math.nan], "é": {}, "2": "\n"}, '{"2":"\\n","b":[1,null],"é":{}}'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_values_render_as_in_javascript(value, shown):
    assert render(value) == shown


def test_indented_json_matches_the_standard_layout():
    value = {"a": [1, {"b": []}], "c": {}}
    assert stringify(value, "  ") == json.dumps(value, indent=2)


@pytest.mark.parametrize(
    ("value", "value_type", "coerced", "as_cast"),
    [
        (None, "string", None, MISSING),
        (MISSING, "arrayAny", MISSING, MISSING),
        (None, "any", None, MISSING),
        (None, "", None, None),
        (1.0, "any", 1.0, 1.0),
        ([1], "string", "[1]", "[1]"),
        ("", "number", None, 0),
        (" 0x10 ", "number", 16, 16),
        ("1_0", "number", math.nan, math.nan),
        (True, "number", 1, 1),
        ([], "number", 0, 0),
        ("TRUE", "boolean", True, True),
        ("false", "boolean", False, True),
        ([], "boolean", True, True),
        ("{a: 1,}", "object", {"a": 1}, MISSING),
        ("{oops}", "object", {}, MISSING),
        (5, "object", {}, MISSING),
        ("[1, 'b']", "arrayAny", [1, "b"], MISSING),
        ("5", "arrayString", ["5"], MISSING),
        ({}, "arrayObject", [{}], MISSING),
    ],
)
def test_coercion_and_casting(value, value_type, coerced, as_cast):
    assert repr(coerce(value, value_type)) == repr(coerced)
    assert repr(cast(value, value_type)) == repr(as_cast)


def seen_by_a_task(*inputs, **variables):
    seen = {}

    def remember(node, inputs):
        seen.update(inputs)
        return {}, 0

    engine_for(workflow("start t", node("t", "task", inputs), **variables), kinds={"task": remember}).chat().send("hi")
    return seen


def test_a_node_kind_can_tell_missing_from_null():
    assert seen_by_a_task(reference("a", var("null")), reference("b", var("absent")), null=None) == {"a": None}


def test_a_list_of_references_is_flattened_one_level_without_the_missing():
    pairs = [var("list"), var("absent"), var("null"), ["start", "userChatInput"]]
    assert seen_by_a_task(reference("a", pairs), list=[1, [2]], null=None) == {"a": [1, [2], None, "hi"]}


def test_a_pair_is_a_reference_only_in_reference_mode():
    pair = ["start", "userChatInput"]
    both = {"value": pair, "renderTypeList": ["input", "reference"]}
    seen = seen_by_a_task(
        {"key": "first", **both},
        {"key": "index", "selectedTypeIndex": 1, **both},
        {"key": "float", "selectedTypeIndex": 1.0, **both},
        {"key": "text", "selectedTypeIndex": "1", **both},
        {"key": "named", "selectedTypeIndex": 1, "selectedType": "input", **both},
    )
    assert seen == {"first": pair, "index": "hi", "float": "hi", "text": "hi", "named": pair}


def test_references_use_an_outputs_id_and_results_its_key():
    asks = form("ask") | {"outputs": [{"id": "renamed", "key": "x"}]}
    chat = engine_for(workflow("start ask a b", asks, say("a", ["ask", "renamed"]), say("b", "{{$ask.x$}}"))).chat()
    chat.send()
    assert chat.send(x("v")).replies == ["v", ""]


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("{{$VARIABLE_NODE_ID.name$}} {{name}}", "Ada Ada"),
        ("{{name}}", "{{name}}"),
        ("a {{$start.userChatInput$}}", "{{$start.userChatInput$}}"),
    ],
)
def test_placeholders_in_a_message_are_expanded_as_in_fastgpt(message, reply):
    document = workflow("start s", say("s", "{{$start.userChatInput$}}"), name="Ada")
    assert engine_for(document).chat().send(message).replies == [reply]


def test_a_text_editor_fills_its_own_inputs():
    editor = text("t", "{{q}} {{name}} {{other}}")
    editor["inputs"].append(reference("q", ["start", "userChatInput"]))
    document = workflow("start t s", editor, say("s", ["t", "system_text"]), name="Ada")
    assert engine_for(document).chat().send("hi").replies == ["hi Ada {{other}}"]


def test_text_that_would_explode_fails_its_node():
    document = workflow("start s", say("s", "{{a}}"), a="{{b}}" * 4000, b="{{c}}" * 4000, c="{{a}}")
    assert "would exceed the limit" in engine_for(document).chat().send().error


def test_system_variables_are_readable_but_not_stored():
    document = workflow("start u s", update("u", var("userId"), "other"), say("s", "{{userId}} {{histories}}"))
    turn = engine_for(document, system_variables={"userId": "u1"}).chat().send()
    assert (turn.replies, turn.variables) == (["u1 []"], {})


def test_a_variable_starts_from_its_label_then_its_key_then_its_default():
    document = workflow("start")
    declared = {"valueType": "number", "defaultValue": "1"}
    document["chatConfig"]["variables"] = [{"key": key, "label": key.upper(), **declared} for key in "abc"]
    turn = Engine(load(document)).chat().send("", {"A": "3", "a": 9, "b": "2", "undeclared": 1})
    assert turn.variables == {"a": 3, "b": 2, "c": 1}


@pytest.mark.parametrize(
    ("left", "condition", "right", "holds"),
    [
        (MISSING, "equalTo", "undefined", True),
        ([1, None, [2]], "equalTo", "1,,2", True),
        (False, "isEmpty", None, False),
        ({}, "isEmpty", None, True),
        (None, "lessThan", "1", True),
        (MISSING, "lessThan", "1", False),
        (12, "include", "1", False),
        (12, "notInclude", "1", True),
        (None, "startWith", "n", False),
        (" ab1 ", "reg", r"^(?<word>\w+)\d$", True),
        (5, "reg", "5", False),
        ("😀 ", "lengthEqualTo", "3", True),
        (5, "lengthNotEqualTo", "1", True),
        (5, "lengthLessThan", "9", False),
    ],
)
def test_conditions(left, condition, right, holds):
    nodes = branch("test", var("v"), condition, right), say("s", "yes")
    document = workflow("start test:IF s", *nodes, **({} if left is MISSING else {"v": left}))
    turn = engine_for(document).chat().send()
    assert (turn.replies, turn.error) == (["yes"] * holds, None)


def test_every_test_of_an_arm_is_evaluated_and_a_branch_id_names_the_handle():
    true = {"variable": var("v"), "condition": "isNotEmpty"}
    throws = {"variable": var("v"), "condition": "endWith", "value": "x"}

    def run(*tests):
        arms = [{"condition": "OR", "list": list(tests), "branchId": "b1"}]
        test = node("test", "ifElseNode", [literal("ifElseList", arms)], ["ifElseResult"])
        nodes = test, say("s", ["test", "ifElseResult"]), say("stale", "stale")
        return engine_for(workflow("start test:b1 s, test:IF stale", *nodes, v=1)).chat().send()

    assert run(true).replies == ["IF"]
    assert "trim is not a function" in run(true, throws).error


@pytest.mark.parametrize(
    ("old", "value", "value_type", "options", "new"),
    [
        (0, 0.5, "number", {"numberOperator": "+"}, 0.5),
        ("text", "2", "number", {"numberOperator": "-"}, -2),
        (6, "oops", "number", {"numberOperator": "*"}, 0),
        ("kept", "0", "number", {"numberOperator": "/"}, "kept"),
        (10**400, 0.5, "number", {"numberOperator": "*"}, math.inf),
        (0, "", "boolean", {"booleanMode": "negate"}, True),
        (True, "true", "boolean", {"booleanMode": "false"}, False),
        ([1], "{{n}}", "arrayNumber", {"arrayMode": "append"}, [1, 7]),
        (None, "a", "arrayString", {"arrayMode": "append"}, ["a"]),
        ([1], "[2]", "arrayNumber", {"arrayMode": "equal"}, [2]),
        ([1], "[2]", "arrayNumber", {"arrayMode": "clear"}, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_updates(old, value, value_type, options, new):
    document = workflow("start u", update("u", var("v"), value, value_type, **options), v=old, n=7)
    assert repr(engine_for(document).chat().send().variables["v"]) == repr(new)


def test_a_write_is_coerced_to_the_variables_own_type():
    document = workflow("start u", copy("u", var("v"), ["start", "userChatInput"]), v=0)
    document["chatConfig"]["variables"][0]["valueType"] = "number"
    engine = engine_for(document)
    assert engine.chat().send("12").variables == {"v": 12}
    assert engine.chat().send("twelve").to_trace()["variables"] == {"v": None}


def test_an_absent_output_keeps_its_value_unless_it_is_required():
    outputs = ["kept", {"id": "reset", "key": "reset", "required": True, "defaultValue": "default"}]
    nodes = node("t", "task", [], outputs), say("s", "{{$t.kept$}} {{$t.reset$}}")
    results = iter([{"kept": 1, "reset": 2}, {}])
    document = workflow("start t s test:IF t", *nodes, branch("test", ["t", "reset"], "equalTo", "2"))
    turn = engine_for(document, kinds={"task": lambda node, inputs: (next(results), 0)}).chat().send()
    assert turn.replies == ["1 2", "1 default"]
