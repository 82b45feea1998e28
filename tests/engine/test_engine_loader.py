"""Workflow files as people save them, and as they break."""

import copy
import json
from random import Random

import pytest
from engine_builders import form, literal, loop, node, say, task, workflow
from test_engine_traces import TRACES

from loopcheck_engine import Engine, WorkflowError, load

HELLO = workflow("start s", say("s", "héllo"))
TEXT = json.dumps(HELLO, ensure_ascii=False, indent=1)


def replies(source, **options):
    return Engine(load(source, **options)).chat().send().replies


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_any_unicode_encoding_loads(encoding):
    assert replies(TEXT.replace("\n", "\r\n").encode(encoding)) == ["héllo"]


def test_a_template_loads():
    assert replies({"name": "template", "workflow": HELLO}) == ["héllo"]


def test_an_old_export_keeps_its_variables_in_the_settings_node():
    settings = node("guide", "userGuide", [literal("variables", [{"key": "v", "defaultValue": "old"}])])
    document = workflow("start s", settings, say("s", "{{v}}"))
    del document["chatConfig"]
    assert replies(document) == ["old"]


def test_tool_edges_and_stale_parts_do_not_stop_a_load():
    document = workflow("start s ghost", say("s", ["start", "gone"]), say("tool", "never"))
    document["edges"].append({"source": "s", "target": "tool", "sourceHandle": "selectedTools"})
    assert replies(document) == [""]
    assert load(document).warnings == (
        "node 's': input 'text' refers to 'gone', no output of 'start'",
        "edges[1] is dropped: there is no node 'ghost'",
    )


def test_a_dangling_reference_is_a_literal_if_asked_for():
    assert replies(workflow("start s", say("s", ["a", "b"])), strict=False) == ['[\n  "a",\n  "b"\n]']


def nested_list(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def nested_loops(depth):
    nodes = []
    for level in range(depth):
        nodes = loop(f"loop{level}_", [1], nodes)
    return workflow("start", nodes)


def with_children(*children):
    container, start = loop("each", [1])
    container["inputs"][-1]["value"] = list(children)
    return workflow("start each", container, start)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (TEXT[:200].encode(), r"not complete, valid JSON: .* at line \d+, column \d+"),
        (b"", "line 1, column 1"),
        (TEXT.encode("latin-1"), "not JSON text"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[]", "the file must be an object, but is a list"),
        ({"name": "x"}, "no 'nodes'"),
        ({"nodes": [5]}, r"nodes\[0\] must be an object"),
        ({"nodes": [{}]}, r"nodes\[0\].nodeId must be text"),
        ({"nodes": []}, "no workflowStart"),
        ({"nodes": [{}] * 100_001}, "more than the limit of 100000"),
        ({**HELLO, "edges": [{"source": "s"}]}, r"edges\[0\].target must be text"),
        (workflow("start", form("a"), form("a")), r"nodes\[2\]: the id 'a' is used by an earlier node"),
        (workflow("start", task("t", v=["ghost", "x"])), "node 't': input 'v' refers to node 'ghost'"),
        (workflow("start", form("a") | {"inputs": {}}), "node 'a': inputs must be a list, but is an object"),
        (workflow("start a start", form("a")), "node 'start': an edge leads into this start node"),
        (workflow("start", node("a", "code", [literal("v", nested_list(5000))])), "node 'a': a value is nested"),
        (with_children("gone"), "node 'each': the loop has no start"),
        (with_children("each0", "each"), "node 'each': the loop is inside its own body"),
        (nested_loops(70), "loops are nested more than 64 deep"),
        ({"workflow": HELLO, "apps": {"child": {"nodes": 1}}}, "app 'child': nodes must be a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gets_a_message_that_names_the_place(source, message):
    with pytest.raises(WorkflowError, match=message):
        load(source)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_junk_anywhere_in_a_file_is_refused_or_runs():
    junk = [None, -7, 1.5, True, "", "{{$a.b$}}", [], [[]], ["a", "b"], ["start", None], {}, [{}], 10**400, "\ud800"]
    rng, refused = Random(0), 0
    for path in TRACES:
        trace = json.loads(path.read_bytes())
        for container, key in rng.sample(list(places(trace["workflow"])), 40):
            original, container[key] = container[key], copy.copy(rng.choice(junk))
            try:
                chat = Engine(load(trace)).chat()
            except WorkflowError:
                refused += 1
            else:
                for turn in trace["turns"]:
                    chat.send(turn["input"])
                    chat = chat.engine.restore(chat.save())
            container[key] = original
    assert 0 < refused < 40 * len(TRACES)
