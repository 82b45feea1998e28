"""What the installed LangGraph has. An option whose feature it lacks acts as its default."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from inspect import signature
from typing import Any, Final

from langgraph import errors
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.types import interrupt

from loopcheck_strategies.case import Options

DRAINED: Final[Any] = getattr(errors, "GraphDrained", ())
UNKNOWN_INTERRUPT: Final[Any] = getattr(errors, "UnknownInterruptError", ())
STRICT_RESUME: Final = "__pregel_strict_resume"
"""The configuration key of strict resume mode. LangGraph has no public name for it."""

_AVAILABLE: Final = {
    ("errors", "handler"): "error_handler" in signature(StateGraph.add_node).parameters,
    ("extra", "delta-channels"): find_spec("langgraph.channels.delta") is not None,
    ("extra", "drains"): bool(DRAINED),
    ("asking", "validated"): "response_schema" in signature(interrupt).parameters,
    ("method", "invoke-v2"): "version" in signature(Pregel.invoke).parameters,
    ("resuming", "strict"): bool(UNKNOWN_INTERRUPT),
}


def has_tool_node() -> bool:
    """For some releases of LangGraph 1.0, pip picks a `langgraph-prebuilt` that cannot be imported."""
    try:
        import_module("langgraph.prebuilt")
    except ImportError:
        return False
    return True


@cache
def has_middleware() -> bool:
    """Whether LangChain's middleware has the settings that the adapter uses. It is slow to import."""
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    return {"edit_notice", "interrupt_mode"} <= signature(HumanInTheLoopMiddleware).parameters.keys()


def available(options: Options, defaults: Options) -> Options:
    return {name: value if _AVAILABLE.get((name, value), True) else defaults[name] for name, value in options.items()}
