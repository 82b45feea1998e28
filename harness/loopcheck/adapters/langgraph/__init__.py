"""LangGraph 1.x, on its own graphs, subgraphs, tasks and interrupts. docs/engines/langgraph.md has the mapping."""

from functools import lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from types import CodeType

from loopcheck.adapters.langgraph.compiler.helpers import imports_for
from loopcheck.adapters.langgraph.compiler.source import GraphSource, compile_workflow
from loopcheck.adapters.langgraph.compiler.syntax import paragraphs
from loopcheck.adapters.langgraph.compiler.typed import CARRIERS
from loopcheck.adapters.langgraph.export.script import script_for
from loopcheck.adapters.langgraph.release import available, has_tool_node
from loopcheck.adapters.langgraph.session import LangGraphSession
from loopcheck.contract.adapter import Adapter, Export, Session
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck_strategies.capabilities import AGENT_FEATURES, ALL_FEATURES, Capabilities, Feature
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_NOT_PROMISED: frozenset[Feature] = frozenset({"overlap-same", "overlap-sibling", "old-save-refused"})
_LACKING: frozenset[Feature] = frozenset() if has_tool_node() else AGENT_FEATURES
_STEERING: tuple[Feature, ...] = ("old-save-forks", "amend")
_NOT_FLAT: tuple[Feature, ...] = ("parallel", "concurrent", "agent", "interview", "call", "attempt")
# Beside a sibling, which task or write is the nth is a race.
_COUNTED: frozenset[Feature] = frozenset({"crash", "continue", "continue-condition"})

CAPABILITIES = Capabilities(
    features=ALL_FEATURES - _NOT_PROMISED - _LACKING - {"skipped-result", "partial-record", "seconds", "counters"},
    never_inside=dict.fromkeys(("parallel", "concurrent", "agent"), _COUNTED),
    never_values=frozenset({"over-64-bits"}),
    only_with={
        # The extra request of `validated`, or the update of `with-update`, would be sent twice by the client.
        "crash": {"durability": ("sync",), "asking": ("plain", "retried", "cached")},
        # Functional code tests its old conditions again on every resume.
        "continue-condition": {"api": ("graph", "flat-graph"), "mix": ("none", "asks-in-tasks")},
        **{feature: {"api": ("flat-graph",)} for feature in _STEERING},
        **{feature: {"api": ("graph", "functional")} for feature in _NOT_FLAT if feature not in _LACKING},
    },
    options={  # Repeats are weights.
        "api": ("graph", "functional", "graph", "functional", "flat-graph"),
        "mix": ("none", "asks-in-tasks", "both-apis"),
        "nesting": ("inline", "containers", "bodies"),
        "subgraphs": ("added", "invoked"),
        "routing": ("edges", "conditional", "command", "parent"),
        "errors": ("try", "handler"),
        "joins": ("waiting", "deferred"),
        "extra": ("none", "stateful-subgraphs", "delta-channels", "breakpoints", "drains"),
        "asking": ("plain", "retried", "cached", "validated", "with-update"),
        "agents": ("tool-node", "send", *(("middleware", "middleware-per-call") if find_spec("langchain") else ())),
        "saver": ("memory", "sqlite") if find_spec("langgraph.checkpoint.sqlite") else ("memory",),
        "durability": ("async", "sync", "sync", "exit"),
        "async": (False, True),
        "method": ("invoke", "stream-updates", "stream-values", "invoke-v2", "events"),
        "checkpoint_id": (False, True),
        "ask_key": ("id-and-value", "id"),
        "pending": ("result", "state", "tasks"),
        "resuming": ("default", "strict"),
        "forking": ("replay", "direct"),
        "schema": (*["typed-dict"] * 4, "dataclass", "pydantic"),
        "carrier": (*["json"] * 2 * len(CARRIERS), *CARRIERS),
        "views": (False, False, False, True),
    },
    intended={
        "Nothing orders two requests on one thread: only LangSmith Deployment does.": (
            "https://docs.langchain.com/langsmith/double-texting"
        ),
        "An old checkpoint forks and is never refused. Its node, with any subgraph or task in it, starts afresh.": (
            "https://docs.langchain.com/oss/python/langgraph/use-time-travel"
        ),
        "Only sync durability promises that a checkpoint is stored before the next step starts.": (
            "https://docs.langchain.com/oss/python/langgraph/durable-execution"
        ),
        "Checkpoints are MessagePack, whose integers have at most 64 bits.": (
            "https://github.com/msgpack/msgpack/blob/master/spec.md#limitation"
        ),
        "The interrupted node, and a node or entrypoint that calls a subgraph, restart from their top.": (
            "https://docs.langchain.com/oss/python/langgraph/interrupts"
        ),
        "A ToolNode that holds several calls runs them all again when one of them is answered.": (
            "https://github.com/langchain-ai/langgraph/pull/3126"
        ),
        "Outside strict resume mode, the id of a task's first ask also answers its later asks.": (
            "https://github.com/langchain-ai/langgraph/blob/main/libs/langgraph/langgraph/pregel/_algo.py"
        ),
        "The recursion limit and a retry policy's attempts count within one call, so a resume starts them afresh.": (
            "https://github.com/langchain-ai/langgraph/tree/main/libs/langgraph/langgraph/pregel"
        ),
    },
    notes=(
        "LangGraph has no loop index or usage total. Indexes and points ride in state channels, "
        "so those checks test channels and reducers.",
        "The record and the points are checked only on pure graphs: the functional API and agents have no channels for "
        "them.",
        *["Agents are not tested, because langgraph.prebuilt cannot be imported."] * bool(_LACKING),
    ),
)


class LangGraphAdapter(Adapter):
    name = "langgraph"
    version = version("langgraph")
    capabilities = CAPABILITIES
    isolated = True

    _latest: tuple[Workflow, Options, GraphSource, CodeType] | None = None

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        latest = self._latest  # Every cold resume opens the same workflow again.
        if latest is None or latest[0] is not workflow or latest[1] != options:
            source = compile_workflow(workflow, _usable(options), reports_conditions=True)
            code = _code(paragraphs([*source.declarations, source.as_function]))
            latest = self._latest = (workflow, dict(options), source, code)
        return LangGraphSession(latest[2], latest[3], probe, saved)

    def export(self, reproduction: Reproduction) -> Export:
        return Export(script_for(reproduction, _usable(reproduction.options), self.version), ".py")


def _usable(options: Options) -> Options:
    usable = available(CAPABILITIES.with_defaults(options), CAPABILITIES.with_defaults({}))
    if usable["api"] == "flat-graph":
        return {**usable, "api": "graph", "mix": "none", "nesting": "inline", "asking": "plain", "flat": True}
    return usable


@lru_cache(maxsize=64)
def _code(text: str) -> CodeType:
    return compile(paragraphs([imports_for(text), text]), "<workflow>", "exec")
