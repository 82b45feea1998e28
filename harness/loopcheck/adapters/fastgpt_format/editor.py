"""Adds to a compiled app what FastGPT's request validation, its loops and its editor expect besides."""

from typing import Final

from loopcheck.adapters.fastgpt_format.nodes import Document, literal, outputs

_VALUE_TYPES: Final = {
    "childrenNodeIdList": "arrayString",
    "description": "string",
    "loopInputArray": "arrayAny",
    "loopRunInputArray": "arrayAny",
    "loopRunMode": "string",
    "loopStartIndex": "number",
    "parallelRunMaxConcurrency": "number",
    "parallelRunMaxRetryTimes": "number",
}
# A loop hands the item and the index to its start node through these inputs.
_HANDED_IN: Final = [literal("loopStartInput", ""), literal("loopStartIndex", 0)]
_USUAL_INPUTS: Final = {
    "formInput": [literal("description", "")],
    "userSelect": [literal("description", "")],
    "loopStart": _HANDED_IN,
    "loopRunStart": _HANDED_IN,
    "loopEnd": [literal("loopEndInput", "")],
    "loopRun": [literal("loopRunInputArray", [])],
    "parallelRun": [literal("parallelRunMaxConcurrency", 5)],
}
_USUAL_OUTPUTS: Final = {
    "workflowStart": outputs("userChatInput"),
    "formInput": outputs("formInputResult"),
    "ifElseNode": outputs("ifElseResult"),
}
_ERROR_OUTPUT: Final = {"id": "system_error_text", "key": "system_error_text", "type": "error"}
_COLUMN_WIDTH: Final = 600
_ROW_HEIGHT: Final = 900


def importable(document: Document) -> Document:
    parents = {child: node for node in document["nodes"] for child in _value(node, "childrenNodeIdList") or ()}
    return {
        "nodes": [_node(node, column, parents) for column, node in enumerate(document["nodes"])],
        "edges": [{**edge, "targetHandle": edge["target"] + "-target-left"} for edge in document["edges"]],
        "chatConfig": {"variables": [_variable(variable) for variable in document["chatConfig"]["variables"]]},
    }


def _node(node: Document, column: int, parents: dict[str, Document]) -> Document:
    node_id, kind = node["nodeId"], node["flowNodeType"]
    parent = parents.get(node_id)
    given = {entry["key"] for entry in node["inputs"]}
    inputs = [*node["inputs"], *(entry for entry in _USUAL_INPUTS.get(kind, ()) if entry["key"] not in given)]
    if parent and kind == "loopRunStart":
        inputs.append(literal("loopRunMode", _value(parent, "loopRunMode")))
    declared = [*node["outputs"], *_USUAL_OUTPUTS.get(kind, ()), *([_ERROR_OUTPUT] if "catchError" in node else [])]
    return {
        **node,
        "name": node_id,
        "inputs": [_input(entry) for entry in inputs],
        "outputs": [_output(output) for output in declared],
        "position": {"x": column * _COLUMN_WIDTH, "y": _depth(node_id, parents) * _ROW_HEIGHT},
        **({"parentNodeId": parent["nodeId"]} if parent else {}),
    }


def _output(output: Document) -> Document:
    typed = {} if output.get("type") == "dynamic" else {"valueType": "any"}
    return {"type": "static", **typed, "label": output["key"], **output}


def _input(entry: Document) -> Document:
    key, value = entry["key"], entry["value"]
    if entry.get("canEdit"):
        return {**entry, "label": ""}  # with any declared type, even `any`, a loop's null result would be cast away
    if key == "userInputForms":
        value = [{**field, "label": field["key"], "value": "", "required": False} for field in value]
    if key == "ifElseList":
        value = [{**case, "list": [{**test, "valueType": "input"} for test in case["list"]]} for case in value]
    return {**entry, "valueType": _VALUE_TYPES.get(key, "any"), "label": "", "value": value}


def _variable(variable: Document) -> Document:
    return {**variable, "label": variable["key"], "type": "custom", "description": "", "required": False}


def _value(node: Document, key: str) -> list[str] | str | None:
    return next((entry["value"] for entry in node["inputs"] if entry["key"] == key), None)


def _depth(node_id: str, parents: dict[str, Document]) -> int:
    return 1 + _depth(parents[node_id]["nodeId"], parents) if node_id in parents else 0
