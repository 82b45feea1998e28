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
_AGENTS = {"style": ("graph", "sub-workflows"), "agents": (True,)}
_LEDGER = {"style": _ONE_LEVEL, "agents": (False,)}
_ANSWERS_KEPT = {"style": (*_GRAPHS, "functional")}
_ONE_OBJECT = {"style": _GRAPHS, "resuming": ("live", "same-object")}


class AgentFrameworkAdapter(ClientAdapter):
    name = "agent-framework"
    version = version("agent-framework-core")
    isolated = True
    timeout = 120  # Each checkpoint costs the square of the number of executors.
    capabilities = Capabilities(
        features=ALL_FEATURES
        - {"bare", "ambiguous", "partial-record", "seconds", "counters", "views"}
        - {"skipped-result", "edited-call", "amend", "old-save-refused", "continue-condition"},
        options={
            "style": ("graph", "graph", "sub-workflows", "relayed", "functional", "functional", "functional-resent"),
            "ids": ("default", "explicit"),
            "keeping": ("request", "state", "executor"),
            "routing": ("switch", "conditions"),
            "storage": ("memory", "memory", "memory", "file"),
            "resuming": ("live", "new-object", "same-object"),
            "events": ("stream", "stream", "result"),
            "agents": (False, True),
        },
        only_with={
            "attempt": {"style": _FUNCTIONS},
            "caught-fail": {"style": _FUNCTIONS},
            "fail": {"style": _ONE_LEVEL, "events": ("stream",)},
            "agent": _AGENTS,
            "approval": _AGENTS,
            "record": _LEDGER,
            "points": _LEDGER,
            "pending-view": {"style": _GRAPHS},
            "resend": {"style": _GRAPHS},
            "crash": _ANSWERS_KEPT,
            "old-save-forks": _ANSWERS_KEPT,
            "continue": {"style": ("graph", "functional"), "events": ("stream",), "agents": (False,)},
            "overlap-same": _ONE_OBJECT,
            "overlap-sibling": _ONE_OBJECT,
        },
        intended={
            "A graph's limit on supersteps counts over all its resumes.": "The docstring of reset_iteration_count",
            "A functional workflow runs again from its top, and remembers only what its steps returned.": (
                "The docstring of RunContext.request_info"
            ),
            "With a checkpoint_id, a functional workflow replays even if no answer fits.": "FunctionalWorkflow.run",
            "A sub-workflow's outputs reach its parent only once it is idle.": "The docstring of WorkflowExecutor",
        },
        notes=(
            "Agent Framework has no record or usage total. The record and the points are a ledger in the workflow's "
            "state, so those checks test how state is kept.",
        ),
    )

    def source(self, workflow: Workflow, options: Options, *, ledger: bool) -> str:
        write = functional_source if options["style"] in _FUNCTIONS else graph_source
        source = write(workflow, options, ledger and "record" in self.capabilities.under(options).features)
        return client_source(source, options, agents=any(step.kind == "agent" for step in workflow.steps()))
