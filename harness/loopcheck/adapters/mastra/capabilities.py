"""What Mastra can do, and the documented ways of using it that cases choose between."""

from dataclasses import replace
from typing import Final

from loopcheck_strategies.capabilities import Capabilities, Feature

_DOCS: Final = "https://mastra.ai"

_ACTIONS: Final[frozenset[Feature]] = frozenset({"crash", "overlap-same", "overlap-sibling", "amend"})
_STORES_RUNNING: Final = {"extra": ("none", "transformed-input", "resource-id", "retried")}

CAPABILITIES: Final = Capabilities(
    features=frozenset(
        {
            *("reply", "set", "add", "select", "interview", "if", "repeat", "stop", "concurrent", "parallel", "call"),
            *("fail", "index", "repeat-index", "collect", "last-result", "call-result", "dynamic-items", "empty-loop"),
            *("agent", "approval"),
            *("null", "mixed-items", "retyping"),
            *("by-id", "bare", "cold", "second-run"),
            *("partial-record", "counters", "views"),
            *_ACTIONS,
        }
    ),
    # foreach has no break, and `restart` does not recover the run of an agent that a step calls.
    never_inside={"for_each": frozenset({"stop"}), "agent": frozenset({"crash"})},
    options={
        "address": ("path", "path-and-index", "label"),
        "listing": ("result", "state-reader"),
        "api": ("await", "stream"),
        "run_object": ("same", "new"),
        "storage_version": (1, 2),
        "variables": ("state", "request-context"),
        "state_writer": ("updateState", "setState"),
        "ask_memory": ("suspendData", "variable"),
        "after_suspend": ("return", "placeholder"),
        "lone_step": ("direct", "nested"),
        "hand_over": ("step", "map"),
        "fan_out": ("parallel", "branch"),
        "calls": ("copy", "shared", "cloned"),
        "loop": ("dountil", "dowhile"),
        "concurrency": ("all", 2),
        "tool_schemas": ("declared", "absent"),
        # One at a time, since a bug in one of these would show in most cases that use it.
        "extra": ("none", "transformed-input", "resource-id", "fewer-snapshots", "retried"),
        # Repeats are weights.
        "carrier": ("json", "json", "json", "dates"),
        "views": (False, False, False, True),
    },
    only_with={
        "crash": {"extra": ("none",)},
        "overlap-same": _STORES_RUNNING,
        "overlap-sibling": _STORES_RUNNING,
        "amend": {"variables": ("request-context",)},
    },
    recorded=frozenset({"task"}),
    intended={
        "A suspended step restarts from its top.": f"{_DOCS}/docs/workflows/suspend-and-resume",
        "A nested workflow lists one suspended path at a time.": f"{_DOCS}/docs/workflows/suspend-and-resume",
        "A suspended path is opaque, and may change while its ask is open.": (
            f"{_DOCS}/docs/workflows/suspend-and-resume"
        ),
        "A snapshot keeps only JSON, so a Date may come back as text.": f"{_DOCS}/docs/workflows/snapshots",
        "An answer without forEachIndex goes to every suspended iteration.": (
            f"{_DOCS}/reference/workflows/run-methods/resume"
        ),
        "Overlapping resumes are not kept apart if shouldPersistSnapshot skips the running status.": (
            f"{_DOCS}/reference/workflows/run-methods/resume"
        ),
        "timeTravel names a step, not a pause or a pass of a loop, so it neither forks a save nor continues a run.": (
            f"{_DOCS}/docs/workflows/time-travel"
        ),
    },
    notes=("Mastra gives steps no loop index, so indexes ride in step inputs.",),
)

WITHOUT_ACTIONS: Final = replace(CAPABILITIES, features=CAPABILITIES.features - _ACTIONS, only_with={})
ACTIONS_SINCE: Final = (1, 85)
"""The oldest release whose docs are known to promise the actions."""

# On the evented engine, only a stream carries what steps write, and steps do not share a request context object.
# It also passes results on through its snapshots, so it cannot run with fewer.
EVENTED_CAPABILITIES: Final = replace(
    WITHOUT_ACTIONS,
    features=WITHOUT_ACTIONS.features - {"reply"},
    options={name: values for name, values in CAPABILITIES.options.items() if name not in ("variables", "extra")},
)
