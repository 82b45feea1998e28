"""Google ADK 2.x, on its workflows, runner and session services. docs/engines/adk.md has the mapping."""

import logging
import os
from importlib import import_module
from importlib.metadata import version

from loopcheck.adapters.adk.client import client_source
from loopcheck.adapters.adk.dynamic import dynamic_source
from loopcheck.adapters.adk.graph import graph_source
from loopcheck.kit import ClientAdapter
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

os.environ.update(OTEL_SDK_DISABLED="true", ADK_SUPPRESS_EXPERIMENTAL_FEATURE_WARNINGS="true")
logging.getLogger("google_adk").addHandler(logging.NullHandler())  # It logs each `fail` step with a traceback.
for _module in ("google.adk.runners", "google.adk.workflow._workflow"):
    import_module(_module)

_DYNAMIC = {"style": ("dynamic",)}
_GRAPHS = {"style": ("graph", "graph-state")}
_FORKS = {"style": ("graph", "dynamic")}


class AdkAdapter(ClientAdapter):
    name = "adk"
    version = version("google-adk")
    isolated = True
    capabilities = Capabilities(
        features={
            *("reply", "set", "add", "select", "interview", "if", "repeat", "stop", "concurrent", "parallel", "call"),
            *("fail", "caught-fail", "attempt", "index", "repeat-index", "collect", "last-result", "call-result"),
            *("dynamic-items", "empty-loop", "null", "mixed-items", "retyping", "two-number-types"),
            *("by-id", "batch", "cold", "second-run", "record", "points"),
        },
        options={
            "style": ("graph", "dynamic", "graph", "dynamic", "graph-state"),
            "asking": ("rerun", "as-output", "rerun-same-id"),
            "sessions": ("memory", "memory", "sqlite"),
            "resumable": (False, True),
        },
        only_with={
            "cold": {"sessions": ("sqlite",)},
            "parallel": _FORKS,
            "concurrent": _FORKS,
            "caught-fail": _DYNAMIC,
            "attempt": _DYNAMIC,
            "record": _GRAPHS,
            "points": _GRAPHS,
        },
    )

    def source(self, workflow: Workflow, options: Options, *, ledger: bool) -> str:
        if options["style"] == "dynamic":
            return client_source(dynamic_source(workflow, options), workflow, options)
        return client_source(graph_source(workflow, options, ledger), workflow, options)
