"""Any value of the app's as plain data, which keeps all that `==` would compare and can go to the judge."""

import dataclasses
import datetime
import enum
import math
import sys
from collections import deque
from collections.abc import Mapping, Set
from typing import Any, Final

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable
from pydantic import BaseModel

from loopcheck.audit.langgraph.inside.source import is_apps
from loopcheck.audit.langgraph.records import ITEMS, TYPE, Plain

_MAX_DEPTH: Final = 40
_MESSAGE_FIELDS: Final = ("content", "name", "tool_calls", "artifact", "status", "additional_kwargs")


def plain(value: Any, around: tuple[int, ...] = ()) -> Plain:
    if value is None or type(value) in (str, int, bool):
        return value
    if id(value) in around or len(around) > _MAX_DEPTH:
        return {TYPE: "..."}
    try:
        return _converted(value, (*around, id(value)))
    except Exception:  # its own `repr` or iterator is broken, or another thread is changing it
        return {TYPE: type(value).__name__}


def _converted(value: Any, around: tuple[int, ...]) -> Plain:
    name = type(value).__name__
    if isinstance(value, enum.Enum):
        return {TYPE: name, ITEMS: value.name}
    if isinstance(value, float) and math.isnan(value):
        return {TYPE: "float", ITEMS: "nan"}
    for scalar in (str, int, float):
        if isinstance(value, scalar):
            return scalar(value)
    if isinstance(value, Mapping):
        if "configurable" in value and "callbacks" in value:
            return {TYPE: "RunnableConfig"}
        return {key if type(key) is str else f"<{key!r}>": plain(item, around) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item, around) for item in value]
    if isinstance(value, tuple | deque):
        return {TYPE: name, ITEMS: [plain(item, around) for item in value]}
    if isinstance(value, Set):
        return {TYPE: "set", ITEMS: sorted((plain(item, around) for item in value), key=repr)}
    return {TYPE: name} | {key: plain(item, around) for key, item in _fields(value).items()}


def _fields(value: Any) -> dict[str, Any]:
    module = type(value).__module__
    if isinstance(value, BaseMessage):
        fields = {name: field for name in _MESSAGE_FIELDS if (field := getattr(value, name, None))}
        if calls := fields.get("tool_calls"):
            fields["tool_calls"] = [{"name": call["name"], "args": call["args"]} for call in calls]
        return fields
    if isinstance(value, Runnable) or (module.startswith("langgraph") and module != "langgraph.types"):
        return {}
    if isinstance(value, BaseModel):
        return dict(value) | (value.__pydantic_private__ or {})
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime.date | datetime.time):
        return {ITEMS: value.isoformat()}
    if hasattr(value, "__dict__") and is_apps(getattr(sys.modules.get(module), "__file__", None) or "<"):
        return {ITEMS: str(value)} if isinstance(value, BaseException) else dict(vars(value))
    return {} if " at 0x" in (text := repr(value)) else {ITEMS: text}
