"""LangGraph 1.x, on its own graphs, subgraphs, tasks and interrupts. docs/engines/langgraph.md has the mapping."""

from importlib.metadata import version
from importlib.util import find_spec

from loopcheck.adapters.langgraph import runtime as langgraph_runtime
from loopcheck.adapters.langgraph.source import source
from loopcheck.adapters.native import NativeAdapter
from loopcheck_strategies.capabilities import ALL_FEATURES, Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

CAPABILITIES = Capabilities(
    features=ALL_FEATURES - {"partial-record", "seconds", "counters"},
    options={
        "api": ("graph", "functional"),
        "mix": ("none", "asks-in-tasks", "both-apis"),
        "nesting": ("inline", "containers", "bodies"),
        "subgraphs": ("added", "invoked"),
        "routing": ("edges", "conditional", "command", "parent"),
        "errors": ("try", "handler"),
        "joins": ("waiting", "deferred"),
        "extra": ("none", "stateful-subgraphs", "delta-channels", "breakpoints", "drains"),
        "asking": ("plain", "retried", "cached", "validated", "with-update"),
        "saver": ("memory", "sqlite") if find_spec("langgraph.checkpoint.sqlite") else ("memory",),
        "durability": ("async", "sync", "exit"),
        "async": (False, True),
        "method": ("invoke", "stream-updates", "stream-values", "invoke-v2", "events"),
        "checkpoint_id": (False, True),
        "ask_key": ("id-and-value", "id"),
        "pending": ("result", "state", "tasks"),
    },
    intended={
        "The interrupted node, and a node or entrypoint that calls a subgraph, restart from their top.": (
            "https://docs.langchain.com/oss/python/langgraph/interrupts"
        ),
    },
    notes=(
        "LangGraph has no loop index or usage total. Indexes and points ride in state channels, "
        "so those checks test channels and reducers.",
        "The record and the points are checked only on pure graphs: the functional API has no channels for them.",
    ),
)


class LangGraphAdapter(NativeAdapter):
    name = "langgraph"
    version = version("langgraph")
    capabilities = CAPABILITIES
    runtime = langgraph_runtime
    engine_package = "langgraph"

    _latest: tuple[Workflow, Options, str] | None = None

    def source(self, workflow: Workflow, options: Options) -> str:
        """Every cold resume asks again, so the latest is kept."""
        latest = self._latest
        if latest is None or latest[0] is not workflow or latest[1] != options:
            latest = self._latest = (workflow, dict(options), source(workflow, options))
        return latest[2]
