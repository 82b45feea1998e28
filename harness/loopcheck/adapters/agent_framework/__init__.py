"""Microsoft Agent Framework's Python workflows. docs/engines/agent-framework.md has the mapping."""

import logging
import warnings
from importlib.metadata import version

import agent_framework

from loopcheck.adapters.agent_framework.client import client_source
from loopcheck.adapters.agent_framework.functional import functional_source
from loopcheck.adapters.agent_framework.graph import graph_source
from loopcheck.kit import ClientAdapter
from loopcheck_strategies.capabilities import ALL_FEATURES, Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

# The engine logs each restore over an open ask, and each write that a crash stops.
logging.getLogger(agent_framework.__name__).addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", r"\[FUNCTIONAL_WORKFLOWS\]")

_GRAPHS = ("graph", "sub-workflows", "relayed")
_FUNCTIONS = ("functional", "functional-resent")
_ONE_LEVEL = ("graph", *_FUNCTIONS)


class AgentFrameworkAdapter(ClientAdapter):
    name = "agent-framework"
    version = version("agent-framework-core")
    isolated = True
    capabilities = Capabilities(
        features=ALL_FEATURES - {"bare", "ambiguous", "partial-record", "seconds", "counters"},
        options={
            "style": ("graph", "graph", "sub-workflows", "relayed", "functional", "functional", "functional-resent"),
            "ids": ("default", "explicit"),
            "keeping": ("request", "state", "executor"),
            "routing": ("switch", "conditions"),
            "storage": ("memory", "memory", "memory", "file"),
            "resuming": ("live", "new-object", "same-object"),
            "events": ("stream", "stream", "result"),
        },
        only_with={
            "attempt": {"style": _FUNCTIONS},
            "caught-fail": {"style": _FUNCTIONS, "events": ("stream",)},
            "fail": {"style": _ONE_LEVEL, "events": ("stream",)},
            "record": {"style": _ONE_LEVEL},
            "points": {"style": _ONE_LEVEL},
            "pending-view": {"style": _GRAPHS},
            "resend": {"style": (*_GRAPHS, "functional")},
        },
    )

    def source(self, workflow: Workflow, options: Options, *, ledger: bool) -> str:
        write = functional_source if options["style"] in _FUNCTIONS else graph_source
        return client_source(write(workflow, options, ledger and options["style"] in _ONE_LEVEL), options)
