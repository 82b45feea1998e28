"""The helpers and imports that generated source may use. It gets only those that it names."""

import re
import sys
from collections.abc import Mapping
from typing import Final

from loopcheck.adapters.langgraph.compiler.agent_helpers import AGENT_HELPERS
from loopcheck.adapters.langgraph.compiler.syntax import paragraphs

INVALID: Final = "an invalid answer"

STATELESS: Final = {
    "Failure": "class Failure(Exception):\n    pass",
    "extend": "def extend(old, new):\n    return [] if new is None else old + new",
    "say": 'def say(text):\n    get_stream_writer()(text)\n    dispatch_custom_event("reply", text)',
    "retry": "retry = RetryPolicy(initial_interval=0, jitter=False, retry_on=ConnectionError)",
    "Valid": f"""\
def validate(answer):
    if answer == "{INVALID}":
        raise ValueError(answer)
    return answer


Valid = Annotated[Any, AfterValidator(validate)]""",
    **AGENT_HELPERS,
}

STATEFUL: Final = {
    "cache": "cache = InMemoryCache()",
    "flaky": """\
failed = set()


def flaky(result):
    # Fails once in each node or task.
    place = get_config()["configurable"]["checkpoint_ns"]
    if place not in failed:
        failed.add(place)
        raise ConnectionError("try again")
    return result""",
    "drain_and_work": """\
drained = set()


def drain_and_work(*arguments):
    # Stops the run after this task, as a server that shuts down does.
    if repr(arguments) not in drained:
        drained.add(repr(arguments))
        get_runtime().control.request_drain()
    return work(*arguments)""",
}
"""These start afresh with each new graph object."""

_MODULES: Final = ("asyncio", "faulthandler", "json", "sqlite3", "threading")
_IMPORTS: Final = {
    "collections": ("deque",),
    "contextlib": ("suppress",),
    "dataclasses": ("dataclass", "field"),
    "datetime": ("date", "datetime", "timedelta", "timezone"),
    "decimal": ("Decimal",),
    "enum": ("Enum",),
    "functools": ("reduce",),
    "itertools": ("cycle",),
    "math": ("inf",),
    "typing": ("Annotated", "Any", "NamedTuple", "TypedDict"),
    "uuid": ("UUID",),
    "langchain.agents": ("create_agent",),
    "langchain.agents.middleware": ("HumanInTheLoopMiddleware",),
    "langchain_core.callbacks": ("BaseCallbackHandler", "dispatch_custom_event"),
    "langchain_core.language_models": ("BaseChatModel",),
    "langchain_core.messages": ("AIMessage",),
    "langchain_core.outputs": ("ChatGeneration", "ChatResult"),
    "langchain_core.tools": ("tool",),
    "langgraph.cache.memory": ("InMemoryCache",),
    "langgraph.channels.delta": ("DeltaChannel",),
    "langgraph.checkpoint.memory": ("InMemorySaver",),
    "langgraph.checkpoint.sqlite": ("SqliteSaver",),
    "langgraph.checkpoint.sqlite.aio": ("AsyncSqliteSaver",),
    "langgraph.config": ("get_config", "get_stream_writer"),
    "langgraph.errors": ("EmptyInputError", "GraphDrained", "NodeError", "UnknownInterruptError"),
    "langgraph.func": ("entrypoint", "task"),
    "langgraph.graph": ("END", "START", "MessagesState", "StateGraph", "add_messages"),
    "langgraph.prebuilt": ("ToolNode", "tools_condition"),
    "langgraph.runtime": ("get_runtime",),
    "langgraph.types": ("CachePolicy", "Command", "RetryPolicy", "Send", "StateSnapshot", "interrupt"),
    "pydantic": ("AfterValidator", "BaseModel", "ValidationError"),
}

STRING: Final = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_NAME: Final = re.compile(rf"{STRING}|#.*|\.\w+|(\w+)")


def names_in(source: str) -> set[str]:
    """Not those in strings and comments, nor attributes."""
    return set(_NAME.findall(source))


def used(helpers: Mapping[str, str], names: set[str]) -> list[str]:
    return [text for name, text in helpers.items() if name in names]


def imports_for(source: str) -> str:
    names = names_in(source)
    standard, others = [f"import {module}" for module in _MODULES if module in names], list[str]()
    for module, offered in _IMPORTS.items():
        if wanted := ", ".join(name for name in offered if name in names):
            (standard if module in sys.stdlib_module_names else others).append(f"from {module} import {wanted}")
    return paragraphs(["\n".join(standard), "\n".join(others)], gap=1)
