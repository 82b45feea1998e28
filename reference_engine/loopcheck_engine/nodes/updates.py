"""The `variableUpdate` node."""

import operator
from collections.abc import Callable
from typing import Any

from ..conversion import UNTYPED, coerce
from ..errors import WorkflowError
from ..frame import Frame, Getter, NodeAction, ValueScope
from ..program import ONWARD, VARIABLES, Json, Node
from ..references import SYSTEM_VARIABLES, Linker, constant, is_pair
from ..shapes import objects, optional
from ..values import EXACT_INTEGERS, MISSING, tidy, to_number, truthy

Setter = Callable[[ValueScope, Any], Any]

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_ELEMENT_TYPES = {"arrayString": "string", "arrayNumber": "number", "arrayBoolean": "boolean", "arrayObject": "object"}


def variable_update(node: Node, linker: Linker) -> NodeAction:
    items = objects(node.literal("updateList"), "updateList")
    updates = tuple([_update(item, node, linker) for item in items if is_pair(item.get("variable"))])

    def step(frame: Frame) -> tuple[str, float, Json]:
        scope = frame.scope
        written = []
        for store, compute in updates:
            value = store(scope, compute(scope))
            written.append(None if value is MISSING else value)
        return ONWARD, 0, {"updateVarResult": written}

    return step


def _update(item: Json, node: Node, linker: Linker) -> tuple[Setter, Getter]:
    store, old = _destination(item["variable"], node, linker)
    value = item.get("value", MISSING)
    if item.get("renderType") == "reference":
        return store, linker.reference(value, node, "updateList")
    if type(value) is list and len(value) == 2 and value[0] and "renderType" not in item:
        return store, linker.reference(value, node, "updateList")
    literal = value[1] if type(value) is list and len(value) > 1 else MISSING
    return store, _computed(item, literal, old, linker)


def _destination(pair: list[str], node: Node, linker: Linker) -> tuple[Setter, Getter]:
    """How to write the variable or output that an item names, and how to read its present value."""
    key = pair[1]
    if pair[0] == VARIABLES and key and key not in SYSTEM_VARIABLES:
        declared = linker.variables.get(key)
        setter = _variable_setter(key, declared.value_type if declared else "")
        return setter, lambda scope: scope.variables.get(key, MISSING)
    target = None if pair[0] == VARIABLES else linker.target(pair, node, "updateList")
    output = target.declared_outputs.get(key) if target else None
    if target is None or output is None:
        return lambda scope, value: value, constant(MISSING)
    slot = target.slots[output["key"]]

    def set_output(scope: ValueScope, value: Any) -> Any:
        scope.set_output(slot, value)
        return value

    return set_output, lambda scope: scope.read(slot)


def _variable_setter(key: str, value_type: str) -> Setter:
    typed = value_type not in UNTYPED
    fitting = int if value_type == "number" else str if value_type == "string" else None

    def set_variable(scope: ValueScope, value: Any) -> Any:
        if typed and type(value) is not fitting:
            value = coerce(value, value_type)
        scope.variables[key] = scope.changed_variables[key] = value
        return value

    return set_variable


def _computed(item: Json, literal: Any, old: Getter, linker: Linker) -> Getter:
    value_type = optional(item.get("valueType"), str, "a valueType in updateList")
    if value_type.startswith("array") and item.get("arrayMode") == "clear":
        return lambda scope: []
    if value_type.startswith("array") and item.get("arrayMode") == "append":
        element = _operand(literal, _ELEMENT_TYPES.get(value_type, "any"), linker)
        return lambda scope: _appended(old(scope), element(scope))
    if value_type == "boolean" and item.get("booleanMode") == "negate":
        return lambda scope: not truthy(old(scope))
    if value_type == "boolean" and item.get("booleanMode") in ("true", "false"):
        return constant(item["booleanMode"] == "true")
    operand = _operand(literal, value_type, linker)
    symbol = optional(item.get("numberOperator"), str, "a numberOperator in updateList")
    if value_type != "number" or symbol in ("", "="):
        return operand
    if symbol not in _ARITHMETIC:
        raise WorkflowError(f"updateList has the unknown numberOperator {symbol!r}")
    return _arithmetic(symbol, old, operand)


def _operand(literal: Any, value_type: str, linker: Linker) -> Getter:
    if type(literal) is str and "{{" in literal:
        expand = linker.template(literal)
        return lambda scope: coerce(expand(scope), value_type)
    return constant(coerce(literal, value_type))


def _appended(old: Any, element: Any) -> list[Any]:
    return [*(old if isinstance(old, list) else ()), None if element is MISSING else element]


def _arithmetic(symbol: str, old: Getter, operand: Getter) -> Getter:
    apply, divides = _ARITHMETIC[symbol], symbol == "/"

    def compute(scope: ValueScope) -> Any:
        left = old(scope)
        right = operand(scope)
        if type(right) is not int or not -EXACT_INTEGERS <= right <= EXACT_INTEGERS:
            right = _number_or_zero(right)
        if divides and not right:
            return left
        if type(left) is not int or not -EXACT_INTEGERS <= left <= EXACT_INTEGERS:
            left = _number_or_zero(left)
        result = apply(left, right)
        return result if type(result) is int and -EXACT_INTEGERS <= result <= EXACT_INTEGERS else tidy(result)

    return compute


def _number_or_zero(value: Any) -> float:
    number = to_number(value)
    return number if number == number else 0
