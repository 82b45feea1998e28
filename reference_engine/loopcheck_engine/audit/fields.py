"""What a person can enter in a form field or a chat variable, as FastGPT's page offers it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from ..program import VARIABLES, Json, Program
from ..values import tidy, to_number

Kind = Literal["text", "number", "switch", "choice", "choices", "json"]

_KIND_OF_CONTROL: dict[str, Kind] = {
    "numberInput": "number",
    "switch": "switch",
    "select": "choice",
    "multipleSelect": "choices",
    "JSONEditor": "json",
}
_KIND_OF_VALUE_TYPE: dict[str, Kind] = {"": "text", "string": "text", "number": "number", "boolean": "switch"}


@dataclass(frozen=True, slots=True)
class FormField:
    key: str
    label: str
    kind: Kind
    value_type: str
    required: bool
    default: Any
    """None if there is none."""
    choices: tuple[Any, ...]
    lowest: float
    highest: float
    secret: bool


def read_field(declared: Json) -> FormField:
    control, value_type = str(declared.get("type")), str(declared.get("valueType") or "")
    listed = declared.get("list") or declared.get("enums")
    options = listed if isinstance(listed, list) else ()
    choices = tuple(option["value"] for option in options if isinstance(option, dict) and "value" in option)
    kind = _KIND_OF_CONTROL.get(control)
    if kind is None or (kind in ("choice", "choices") and not choices):
        kind = _KIND_OF_VALUE_TYPE.get(value_type, "json")
    default = declared.get("defaultValue")
    return FormField(
        key=declared["key"],
        label=str(declared.get("label") or declared["key"]),
        kind=kind,
        value_type=value_type,
        required=bool(declared.get("required")),
        default=None if default == "" else default,
        choices=choices,
        lowest=_bound(declared.get("min"), -math.inf),
        highest=_bound(declared.get("max"), math.inf),
        secret=control == "password",
    )


def opening_fields(program: Program, variables: Iterable[Json]) -> list[FormField]:
    """What is filled in before the first message: chat variables, or a plugin's inputs."""
    updates = [node.literal("updateList", []) for node in program.main.nodes.values() if node.kind == "variableUpdate"]
    written = [item.get("variable") for items in updates for item in items]
    declared = [variable for variable in variables if _comes_from_outside(variable, written)]
    for node in program.main.entries:
        if node.kind == "pluginInput":
            declared += node.inputs.values()
    return [read_field(entry) for entry in declared]


def _comes_from_outside(variable: Json, written: list[Any]) -> bool:
    """The page shows no `custom` variable. One that the workflow gives no value must come with the request."""
    if variable.get("type", "custom") == "custom":
        return variable.get("defaultValue") in (None, "") and [VARIABLES, variable["key"]] not in written
    return variable.get("type") != "internal"


def _bound(value: object, otherwise: float) -> float:
    number = math.nan if value in (None, "") else to_number(value)
    return tidy(number) if math.isfinite(number) else otherwise
