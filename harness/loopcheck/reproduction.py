"""A checked case as plain data, from which adapters write reproductions that run without loopcheck."""

from dataclasses import dataclass

from loopcheck.history import Request
from loopcheck_strategies.case import Options
from loopcheck_strategies.oracle import Expected
from loopcheck_strategies.workflow import Workflow


@dataclass(frozen=True)
class Reproduction:
    workflow: Workflow
    options: Options
    requests: list[Request]
    """What the human sent, in order."""
    expected: list[Expected]
    """The right result of each run, indexed by `Request.run`."""
    counters: dict[str, float]
    """The engine's own counters for the first run without pauses, if it has any."""
    description: str
    """The workflow as pseudo-code and what went wrong. It quotes the engine, so it needs escaping."""
