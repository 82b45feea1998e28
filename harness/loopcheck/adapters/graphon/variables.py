"""Which of graphon's variable types a workflow's variables have."""

from typing import Final

from loopcheck_strategies.values import Json, json_type
from loopcheck_strategies.workflow import Const, Set, Workflow

_TYPE_NAMES: Final[dict[type, str]] = {str: "string", float: "number", bool: "boolean", dict: "object"}


def variable_types(workflow: Workflow) -> dict[str, str | None]:
    """Each variable's type, or None where none of graphon's types fits all its values."""
    return {name: _variable_type(name, workflow) for name in workflow.variables}


def _variable_type(name: str, workflow: Workflow) -> str | None:
    initial = workflow.variables[name]
    if not isinstance(initial, list):
        return _TYPE_NAMES.get(json_type(initial))
    items: list[Json] = list(initial)
    for step in workflow.steps():
        if isinstance(step, Set) and step.variable == name:
            if not (isinstance(step.value, Const) and isinstance(step.value.value, list)):
                return None
            items += step.value.value
    names = {_TYPE_NAMES.get(json_type(item)) for item in items} or {"string"}
    return f"array[{names.pop()}]" if len(names) == 1 and None not in names else None
