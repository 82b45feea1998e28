"""graphon, Dify's workflow engine. docs/engines/graphon.md describes the mapping."""

from importlib import metadata

from loopcheck.adapters.graphon.export import script
from loopcheck.adapters.graphon.host import host_builder
from loopcheck.adapters.graphon.typed import CARRIERS
from loopcheck.contract.adapter import Adapter, Export, Session
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import UsageError
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_CAPABILITIES = Capabilities(
    features=frozenset(
        {
            *("reply", "set", "add", "select", "if", "repeat", "stop", "concurrent", "parallel"),
            *("fail", "caught-fail", "attempt"),
            *("index", "repeat-index", "collect", "dynamic-items", "empty-loop"),
            *("null", "mixed-items", "two-number-types"),
            *("by-id", "batch", "cold", "second-run"),
            *("record", "points", "counters", "views"),
        }
    ),
    never_inside={"for_each": frozenset({"set", "add", "stop"})},
    options={
        "variables": ("loop", "conversation"),
        "replies": ("plain", "quoting"),
        "workers": (5, 1),
        "parallel_nums": (10, 2),
        "caught_fail": ("fail-branch", "default-value", "retry"),
        "attempt": ("loop", "iteration"),
        "limits": (False, True),
        # Repeats are weights.
        "carrier": (*["json"] * 2 * len(CARRIERS), *CARRIERS),
        "views": (False, False, False, True),
    },
    recorded=frozenset({"task", "ask", "reply", "set"}),
    intended={
        "a paused human-input node starts again under the same execution id": "graphon/engine/event/processor.py",
        "node_run_steps counts every start, a paused ask's next one too": "graphon/engine/event/processor.py",
        "an iteration's writes to variables stay in that iteration": "graphon/engine/container_handler/builtin/loop.py",
        "total_tokens lacks what a paused container has used": "graphon/engine/container_handler/builtin/loop.py",
        "a pause holds back every node that has not started, in all branches": "graphon/engine/worker/worker_pool.py",
    },
    notes=(
        "graphon leaves forms to its host, so the adapter keeps them, keyed by graphon's node execution ids.",
        "A repeat's index is a loop variable that an assigner counts up.",
    ),
)


class GraphonAdapter(Adapter):
    name = "graphon"
    capabilities = _CAPABILITIES
    isolated = True
    concurrency = 16

    def __init__(self) -> None:
        self.version = metadata.version("graphon")
        if tuple(map(int, self.version.split(".")[:2])) < (0, 8):
            raise UsageError(
                f'graphon {self.version} is too old. In a clone of loopcheck, run: pip install ".[graphon]"'
            )

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        from loopcheck.adapters.graphon.session import GraphonSession  # It imports graphon, which may be missing.

        return GraphonSession(host_builder(workflow, options), probe, saved, has_views=bool(options.get("views")))

    def export(self, reproduction: Reproduction) -> Export:
        return Export(script(reproduction, self.version), ".py")
