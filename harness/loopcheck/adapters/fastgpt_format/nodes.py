"""The pieces of FastGPT's exported JSON, with only the keys that decide what a workflow does."""

from typing import Any, Final, TypeAlias

from loopcheck_strategies.values import Json

Document: TypeAlias = dict[str, Any]
Reference: TypeAlias = list[str]
"""`[node id, output id]`."""

VARIABLES: Final = "VARIABLE_NODE_ID"

_AS_REFERENCE: Final = ["reference"]
_AS_WRITTEN: Final = ["hidden"]


def literal(key: str, value: Json) -> Document:
    """An input that is taken as written, except that text is expanded as a template."""
    return {"key": key, "renderTypeList": _AS_WRITTEN, "value": value}


def referring(key: str, reference: Reference | list[Reference]) -> Document:
    return {"key": key, "renderTypeList": _AS_REFERENCE, "value": reference}


def outputs(*keys: str) -> list[Document]:
    return [{"id": key, "key": key} for key in keys]


def variable(key: str, default: Json) -> Document:
    return {"key": key, "valueType": "any", "defaultValue": default}


def template(reference: Reference) -> str:
    return f"{{{{${reference[0]}.{reference[1]}$}}}}"


def copy_into(target: Reference, source: Reference | list[Reference] | str) -> Document:
    """An item of a `variableUpdate` node."""
    return {"variable": target, "valueType": "any", "renderType": "reference", "value": source}


def write_into(target: Reference, value: Json) -> Document:
    # Text that is no reference stays as it is in reference mode, while input mode would expand its `{{...}}`.
    if type(value) is str:
        return copy_into(target, value)
    return {"variable": target, "valueType": "any", "renderType": "input", "value": ["", value]}


def add_into(target: Reference, amount: Json) -> Document:
    """`amount` is a number or a template."""
    return {
        "variable": target,
        "valueType": "number",
        "renderType": "input",
        "numberOperator": "+",
        "value": ["", amount],
    }


def comparison(reference: Reference | list[Reference], operator: str, operand: str | int) -> Document:
    return {"variable": reference, "condition": operator, "value": str(operand)}


def equality(reference: Reference, operand: str | int) -> Document:
    # `equalTo` trims both sides, while membership of a list is exact.
    if isinstance(operand, str):
        return comparison([reference], "include", operand)
    return comparison(reference, "equalTo", operand)


def any_of(comparisons: list[Document]) -> list[Document]:
    """The inputs of an `ifElseNode` that takes `IF` when one of the comparisons holds."""
    return [literal("ifElseList", [{"condition": "OR", "list": comparisons}])]
