"""Terse builders of FastGPT-format workflows."""

import json
from itertools import pairwise

from loopcheck_engine import Engine, load


def var(key):
    return ["VARIABLE_NODE_ID", key]


def literal(key, value, value_type="any"):
    return {"key": key, "value": value, "valueType": value_type, "renderTypeList": ["input"]}


def reference(key, value, value_type="any"):
    return {"key": key, "value": value, "valueType": value_type, "renderTypeList": ["reference"]}


def node(node_id, kind, inputs=(), outputs=(), **fields):
    declared = [{"id": key, "key": key, "type": "static"} if isinstance(key, str) else key for key in outputs]
    return {"nodeId": node_id, "flowNodeType": kind, "inputs": list(inputs), "outputs": declared, **fields}


def say(node_id, text):
    return node(node_id, "answerNode", [(reference if isinstance(text, list) else literal)("text", text)])


def text(node_id, template):
    return node(node_id, "textEditor", [literal("system_textareaInput", template, "string")], ["system_text"])


def form(node_id, description=""):
    inputs = [literal("description", description, "string"), literal("userInputForms", [{"key": "x"}])]
    return node(node_id, "formInput", inputs, ["x", "formInputResult"])


def select(node_id, *values):
    options = [{"key": f"key-{value}", "value": value} for value in values]
    return node(node_id, "userSelect", [literal("userSelectOptions", options)], ["selectResult"])


def branch(node_id, left, condition, value=None, **fields):
    arms = [{"condition": "AND", "list": [{"variable": left, "condition": condition, "value": value}]}]
    return node(node_id, "ifElseNode", [literal("ifElseList", arms)], ["ifElseResult", "system_error_text"], **fields)


def update(node_id, target, value, value_type="any", **options):
    item = {"variable": target, "value": ["", value], "valueType": value_type, "renderType": "input", **options}
    return node(node_id, "variableUpdate", [literal("updateList", [item])])


def copy(node_id, target, source):
    item = {"variable": target, "value": source, "renderType": "reference"}
    return node(node_id, "variableUpdate", [literal("updateList", [item])])


def add(node_id, key, amount=1):
    return update(node_id, var(key), amount, "number", numberOperator="+")


def task(node_id, **sources):
    return node(node_id, "task", [reference(key, source) for key, source in sources.items()], ["out"])


def fail(node_id, **fields):
    return node(node_id, "fail", [], ["system_error_text"], **fields)


def stop(node_id):
    return node(node_id, "loopRunBreak")


def call(node_id, app, kind="appModule", outputs=("answerText",), **arguments):
    return node(node_id, kind, [literal(key, value) for key, value in arguments.items()], outputs, pluginId=app)


def _container(node_id, kind, start, body, inputs, outputs, **fields):
    """The nodes of a container, whose start node is `<id>0`. Nested bodies may be among `body`."""
    nodes = [start, *_flat(body)]
    children = [child["nodeId"] for child in nodes if child.setdefault("parentNodeId", node_id) == node_id]
    inputs = [*inputs, literal("childrenNodeIdList", children)]
    return [node(node_id, kind, inputs, [*outputs, "system_error_text"], **fields), *nodes]


def _items(key, items):
    return (reference if items[:1] == ["VARIABLE_NODE_ID"] else literal)(key, items, "arrayAny")


def loop(node_id, items, *body, result=None, **fields):
    """A `loopRun`; conditional if `items` is None."""
    inputs = [literal("loopRunMode", "conditional")] if items is None else [_items("loopRunInputArray", items)]
    outputs = []
    if result:
        inputs.append({"key": "result", "value": result, "renderTypeList": ["reference"], "canEdit": True})
        outputs.append({"id": "result", "key": "result", "type": "dynamic"})
    start = node(f"{node_id}0", "loopRunStart", [], ["currentItem", "currentIndex", "currentIteration"])
    return _container(node_id, "loopRun", start, body, inputs, outputs, **fields)


def _item_start(node_id):
    return node(f"{node_id}0", "loopStart", [], ["loopStartInput", "loopStartIndex"])


def old_loop(node_id, items, *body):
    return _container(node_id, "loop", _item_start(node_id), body, [_items("loopInputArray", items)], ["loopArray"])


def parallel(node_id, items, *body, concurrency=5, retries=0):
    inputs = [
        _items("loopInputArray", items),
        literal("parallelRunMaxConcurrency", concurrency),
        literal("parallelRunMaxRetryTimes", retries),
    ]
    outputs = ["parallelSuccessResults", "parallelFullResults", "parallelStatus"]
    return _container(node_id, "parallelRun", _item_start(node_id), body, inputs, outputs)


def end(node_id, source):
    return node(node_id, "loopEnd", [reference("loopEndInput", source)])


def _flat(nodes):
    return [each for item in nodes for each in (item if isinstance(item, list) else [item])]


def _edge(source, target):
    source, _, handle = source.partition(":")
    handle = f"{source}-source_catch-right" if handle == "catch" else f"{source}-source-{handle or 'right'}"
    return {"source": source, "target": target.partition(":")[0], "sourceHandle": handle}


def workflow(paths, *nodes, apps=None, **variables):
    """`paths` is like "start a test:IF b, test:ELSE c". A `start` node is added; variables give their defaults."""
    document = {
        "nodes": [node("start", "workflowStart", [], ["userChatInput"]), *_flat(nodes)],
        "edges": [_edge(*pair) for path in paths.split(",") for pair in pairwise(path.split())],
        "chatConfig": {"variables": [{"key": key, "defaultValue": value} for key, value in variables.items()]},
    }
    return {"workflow": document, "apps": apps} if apps else document


def x(value):
    """An answer to a `form`."""
    return json.dumps({"x": value})


def engine_for(document, **options):
    return Engine(load(document), **options)


def outline(entries):
    """A detail tree as text, such as "start each[1[each0 ask]]". A failed entry has a `!`."""
    return " ".join(
        f"{entry.iteration or entry.node}{'!' * bool(entry.error)}"
        + (f"[{outline(entry.children)}]" if entry.children else "")
        for entry in entries
    )
