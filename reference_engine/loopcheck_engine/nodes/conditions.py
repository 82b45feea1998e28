"""The `ifElseNode` and its operators."""

import operator
import re
from collections.abc import Callable
from typing import Any

from ..errors import NodeError, WorkflowError
from ..frame import Frame, NodeAction, ValueScope
from ..program import Json, Node
from ..references import Linker, constant
from ..shapes import objects, optional
from ..values import EXACT_INTEGERS, MISSING, to_number, to_string, trim, truthy, utf16_length

Operator = Callable[[Any, Any], bool]
Test = Callable[[ValueScope], bool]


def _is_empty(left: Any, right: Any) -> bool:
    if isinstance(left, str):
        return not trim(left)
    if isinstance(left, list | dict):
        return not left
    return left is None or left is MISSING or left != left


def _equal(left: Any, right: Any) -> bool:
    return trim(left if type(left) is str else to_string(left)) == trim(
        right if type(right) is str else to_string(right)
    )


def _includes(left: Any, right: Any) -> bool:
    if isinstance(left, list):
        return right in [to_string(item) for item in left]
    return isinstance(left, str) and to_string(right) in left


def _affix(has: Callable[[str, str], bool]) -> Operator:
    def test(left: Any, right: Any) -> bool:
        if left is None or left is MISSING:
            return False
        if not isinstance(left, str):
            # FastGPT's own words, which a workflow can read from `system_error_text`.
            raise NodeError("inputValue?.trim is not a function")
        return has(trim(left), to_string(right))

    return test


def _matches(left: Any, right: Any) -> bool:
    if not isinstance(left, str) or not truthy(right):
        return False
    pattern = to_string(right).removeprefix("/").removesuffix("/")
    try:
        return re.search(re.sub(r"\(\?<(?![=!])", "(?P<", pattern), trim(left), re.ASCII) is not None
    except (re.error, OverflowError, RecursionError) as error:
        raise NodeError(f"Invalid regular expression: /{pattern}/: {error}") from None


def _numeric(compare: Operator) -> Operator:
    def test(left: Any, right: Any) -> bool:
        if type(left) is not int or not -EXACT_INTEGERS <= left <= EXACT_INTEGERS:
            left = to_number(left)
        if type(right) is not int or not -EXACT_INTEGERS <= right <= EXACT_INTEGERS:
            right = to_number(right)
        return compare(left, right)

    return test


def _length(compare: Operator) -> Operator:
    def test(left: Any, right: Any) -> bool:
        length = utf16_length(left) if isinstance(left, str) else len(left) if isinstance(left, list) else MISSING
        return compare(to_number(length), to_number(right))

    return test


def _negated(test: Operator) -> Operator:
    return lambda left, right: not test(left, right)


OPERATORS: dict[str, Operator] = {
    "equalTo": _equal,
    "notEqual": _negated(_equal),
    "isEmpty": _is_empty,
    "isNotEmpty": _negated(_is_empty),
    "greaterThan": _numeric(operator.gt),
    "greaterThanOrEqualTo": _numeric(operator.ge),
    "lessThan": _numeric(operator.lt),
    "lessThanOrEqualTo": _numeric(operator.le),
    "include": _includes,
    "notInclude": _negated(_includes),
    "startWith": _affix(str.startswith),
    "endWith": _affix(str.endswith),
    "reg": _matches,
    "lengthEqualTo": _length(operator.eq),
    "lengthNotEqualTo": _length(operator.ne),
    "lengthGreaterThan": _length(operator.gt),
    "lengthGreaterThanOrEqualTo": _length(operator.ge),
    "lengthLessThan": _length(operator.lt),
    "lengthLessThanOrEqualTo": _length(operator.le),
}
_NUMERIC_RIGHT = ("greater", "less", "length")


def if_else(node: Node, linker: Linker) -> NodeAction:
    arms = []
    for index, arm in enumerate(objects(node.literal("ifElseList"), "ifElseList")):
        label = f"ELSE IF {index}" if index else "IF"
        tests = [_test(test, node, linker) for test in objects(arm.get("list"), "a list in ifElseList")]
        branch = optional(arm.get("branchId"), str, "a branchId in ifElseList") or label
        arms.append((_combined(tests, all if arm.get("condition") == "AND" else any), label, branch))
    node.branches = (*[branch for _, _, branch in arms], "ELSE")
    slot, tested = node.slots.get("ifElseResult"), tuple(arms)

    def choose(scope: ValueScope) -> tuple[str, str]:
        for holds, label, branch in tested:
            if holds(scope):
                return label, branch
        return "ELSE", "ELSE"

    def step(frame: Frame) -> tuple[str, float, Json]:
        label, branch = choose(frame.scope)
        if slot:
            frame.scope.outputs[slot] = label
        return branch, 0, {"ifElseResult": label}

    return step


def _combined(tests: list[Test], combine: Callable[[list[bool]], bool]) -> Test:
    # Every test of an arm is evaluated, so one that throws is never short-circuited away.
    return tests[0] if len(tests) == 1 else lambda scope: combine([test(scope) for test in tests])


def _test(test: Json, node: Node, linker: Linker) -> Test:
    name = optional(test.get("condition"), str, "a condition in ifElseList")
    if not name or not test.get("variable"):
        return constant(False)
    if name not in OPERATORS:
        raise WorkflowError(f"ifElseList has the unknown condition {name!r}")
    holds, left = OPERATORS[name], linker.reference(test["variable"], node, "ifElseList")
    value = test.get("value", MISSING)
    if test.get("valueType") == "reference":
        right = linker.reference(value, node, "ifElseList")
        return lambda scope: holds(left(scope), right(scope))
    if name.startswith(_NUMERIC_RIGHT):
        value = to_number(value)
    return lambda scope: holds(left(scope), value)
