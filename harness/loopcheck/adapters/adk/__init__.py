"""Google ADK 2.x, on its workflows, runner and session services. docs/engines/adk.md has the mapping."""

import logging
import os
from importlib import import_module
from importlib.metadata import version

from loopcheck.adapters.adk.client import client_source
from loopcheck.adapters.adk.dynamic import dynamic_source
from loopcheck.adapters.adk.graph import graph_source
from loopcheck.kit import ClientAdapter
from loopcheck_strategies.capabilities import ALL_FEATURES, Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

os.environ.update(OTEL_SDK_DISABLED="true", ADK_SUPPRESS_EXPERIMENTAL_FEATURE_WARNINGS="true")
logging.getLogger("google_adk").addHandler(logging.NullHandler())  # It logs each `fail` step with a traceback.
# These take seconds, so they are imported once, before the workers fork.
for _module in ("google.adk.runners", "google.adk.agents.llm_agent", "google.adk.workflow._workflow"):
    import_module(_module)

_LACKING = {
    *("bare", "resend", "ambiguous", "pending-view", "skipped-result"),
    *("record", "partial-record", "points", "seconds", "counters", "views"),
    *("overlap-same", "overlap-sibling", "old-save-forks", "old-save-refused", "continue-condition"),
}
_DYNAMIC = {"style": ("dynamic",)}
_FORKS = {"style": ("graph", "dynamic")}


class AdkAdapter(ClientAdapter):
    name = "adk"
    version = version("google-adk")
    isolated = True
    # It stalls now and then, and otherwise answers within two seconds.
    timeout = 10
    concurrency = 4
    capabilities = Capabilities(
        features=ALL_FEATURES - _LACKING,
        options={
            "style": ("graph", "dynamic", "graph", "dynamic", "graph-state"),
            "asking": ("rerun", "as-output", "rerun-same-id"),
            "sessions": ("memory", "memory", "sqlite"),
            "resumable": (False, True),
        },
        limits={"pauses": 40, "text-length": 5000, "members": 300},
        only_with={
            "cold": {"sessions": ("sqlite",)},
            "crash": {"sessions": ("sqlite",), "resumable": (True,)},
            "continue": {"resumable": (True,)},
            "amend": {"style": ("graph-state",)},
            "parallel": _FORKS,
            "concurrent": _FORKS,
            "caught-fail": _DYNAMIC,
            "attempt": _DYNAMIC,
        },
        intended={
            "A text answer that is valid JSON arrives parsed, so the client sends each text as JSON.": (
                "The docstring of _unwrap_response in workflow/utils/_rehydration_utils.py"
            ),
            "A node with rerun_on_resume runs again from its top.": "The docstring of BaseNode.rerun_on_resume",
            "Resuming is at-least-once, with no promise about repeated, late or overlapping answers.": (
                "The docstring of ResumabilityConfig"
            ),
            "A session rewinds only to before an invocation, so a run cannot go back to one of its own pauses.": (
                "The docstring of Runner.rewind_async"
            ),
        },
        notes=(
            "ADK has no record of loops and no total for a workflow, so only replies can be counted twice.",
            "Each resume reads and copies earlier events, so the longest runs and largest values are left out.",
            "ADK does not list open asks. The client reads the unanswered calls from the session's events.",
        ),
    )

    def source(self, workflow: Workflow, options: Options, *, ledger: bool) -> str:
        if options["style"] == "dynamic":
            return client_source(dynamic_source(workflow, options), workflow, options)
        return client_source(graph_source(workflow, options), workflow, options)
