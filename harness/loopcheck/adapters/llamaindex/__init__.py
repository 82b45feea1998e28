"""LlamaIndex Workflows 2.x, on its own steps, events and contexts. docs/engines/llamaindex.md has the mapping."""

from importlib.metadata import version

from loopcheck.adapters.llamaindex.client import client_source
from loopcheck.adapters.llamaindex.steps import workflow_source
from loopcheck.kit import ClientAdapter
from loopcheck_strategies.capabilities import ACTION_FEATURES, AGENT_FEATURES, ALL_FEATURES, Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_ADDRESSED = {"asking": ("wait", "wait-default-id", "events")}
_FORKS = {**_ADDRESSED, "state": ("events",)}
_WAITING = {"asking": ("wait", "wait-default-id", "wait-for-any")}
_DURABLE = {"durable": (True,)}
_DURABLE_PAGE = "The guide 'Writing durable workflows'"


class LlamaIndexAdapter(ClientAdapter):
    name = "llamaindex"
    version = version("llama-index-workflows")
    isolated = True
    capabilities = Capabilities(
        features=ALL_FEATURES
        - (ACTION_FEATURES - {"crash", "continue", "amend"})
        - AGENT_FEATURES
        - {"skipped-result", "ambiguous", "pending-view", "partial-record", "seconds", "counters", "views"},
        options={
            "asking": ("wait", "wait-default-id", "events", "wait-for-any"),
            "state": ("events", "events", "store"),
            "serializer": ("json", "pickle"),
            "sending": ("when-idle", "at-once"),
            "durable": (False, True),
        },
        only_with={
            "bare": {"asking": ("wait-for-any",)},
            "by-id": _ADDRESSED,
            "batch": _ADDRESSED,
            "parallel": _FORKS,
            "concurrent": _FORKS,
            "resend": {"asking": ("wait", "wait-default-id")},
            "interview": _WAITING,
            "crash": {**_DURABLE, **_WAITING, "state": ("events",)},
            "continue": _DURABLE,
            "amend": {**_WAITING, "state": ("store",)},
        },
        intended={
            "A step that calls wait_for_event runs again from its top when the event arrives.": (
                "The docstring of Context.wait_for_event"
            ),
            "A step that was under way at a snapshot runs again, but its writes to the store stay. So crashes are "
            "tested only with values in events.": _DURABLE_PAGE,
            "A run has no history, and nothing marks a snapshot as used. An old one resumes like any other, so old "
            "saves are not tested.": _DURABLE_PAGE,
            "An answer is only put on the run's queue, and gets no reply. There are no requests that could overlap.": (
                "The docstring of Context.send_event"
            ),
            "A failed step is retried by its policy, and a failed run cannot be continued. A condition is ordinary "
            "code in a step, so it is not made to fail on its own.": "The docstring of workflows.retry_policy",
        },
        notes=(
            "LlamaIndex has no loop, record or usage total. Indexes ride in events or the store, and the record and "
            "the points in the store, so those checks test how events and the store are kept.",
            "LlamaIndex does not list open asks. The client keeps those that it has seen on the stream.",
        ),
    )

    def source(self, workflow: Workflow, options: Options, *, ledger: bool) -> str:
        return f"{workflow_source(workflow, options, ledger)}\n\n{client_source(workflow, options)}"
