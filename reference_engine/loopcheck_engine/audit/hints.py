"""What a workflow does with each value: whether it reads it at all, and what it compares it with."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..program import VARIABLES, Json, Node, Program
from ..references import is_pair
from ..values import tidy, to_number

Place = tuple[str, str]
"""A node id, or `VARIABLES`, and an output id or a variable key."""

_PLACEHOLDER = re.compile(r"\{\{\$([^.$]+)\.([^$]+)\$\}\}")
_MAX_INDIRECT = 4
_MAX_LENGTH = 1000


def places_read(node: Node) -> set[Place]:
    return set(_places([declared.get("value") for declared in node.inputs.values()]))


def _places(value: Any) -> Iterator[Place]:
    if isinstance(value, str):
        yield from _PLACEHOLDER.findall(value)
    elif isinstance(value, list | dict):
        if is_pair(value):
            yield value[0], value[1]
        for member in value.values() if isinstance(value, dict) else value:
            yield from _places(member)


def place_of(node: Node, key: str) -> Place:
    return node.id, next((output.id for output in node.outputs if output.key == key), key)


class Hints:
    def __init__(self, program: Program) -> None:
        self.read = {place for node in program.nodes() for place in places_read(node)}
        self._compared: dict[Place, list[str]] = defaultdict(list)
        for node in program.nodes():
            for arm in node.literal("ifElseList", []) if node.kind == "ifElseNode" else ():
                for test in arm.get("list") or ():
                    if is_pair(test.get("variable")):
                        self._compared[tuple(test["variable"])] += _turning_points(test)
        carriers = {VARIABLES} | {node.id for node in program.nodes() if node.kind in ("textEditor", "loopRun")}
        carried = [text for place, texts in self._compared.items() if place[0] in carriers for text in texts]
        self._indirect = list(dict.fromkeys(carried))[:_MAX_INDIRECT]

    def texts(self, place: Place) -> list[str]:
        """Values that turn a condition. One on a variable or a composed text may be about any value that is read."""
        return [*self._compared.get(place, ()), *(self._indirect if place in self.read else ())]

    def numbers(self, place: Place) -> list[float]:
        return [tidy(number) for number in map(to_number, self.texts(place)) if math.isfinite(number)]


def _turning_points(test: Json) -> list[str]:
    operator, operand = str(test.get("condition")), test.get("value")
    if test.get("valueType") == "reference" or operand in (None, "") or operator == "reg":
        return []
    number = to_number(operand)
    around = [tidy(number + step) for step in (0, 1, -1)] if math.isfinite(number) else []
    if operator.startswith("length"):
        return ["x" * int(length) for length in around if 0 < length <= _MAX_LENGTH]
    return [str(point) for point in around] if operator.startswith(("greater", "less")) else [str(operand)]
