"""How a request's variables come from defaults, stored values and the request itself."""

from collections.abc import Mapping
from typing import Any

from .conversion import coerce
from .program import App, Json
from .values import MISSING


def requested_variables(workflow: App, requested: Mapping[str, Any]) -> Json:
    """The declared variables that a request gives, by label or else by key."""
    values = {}
    for key, label, value_type, _ in workflow.variables.values():
        if label in requested or key in requested:
            values[key] = coerce(requested[label if label in requested else key], value_type)
    return values


def initial_variables(workflow: App, stored: Json, requested: Mapping[str, Any]) -> Json:
    """The variables of a new run. Stored values of undeclared keys are left behind."""
    values = {key: stored.get(key, variable.default) for key, variable in workflow.variables.items()}
    return values | requested_variables(workflow, requested) if requested else values


def present(variables: Json) -> Json:
    return {key: value for key, value in variables.items() if value is not MISSING}
