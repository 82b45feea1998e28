"""Every timed workload by name. A module is imported only when its workload is built, so peers are optional."""

import pkgutil
from collections.abc import Iterable
from typing import Final

from benchmarks.work import Work

PEERS: Final = {"Burr": "on_burr", "LangGraph": "on_langgraph", "pydantic-graph": "on_pydantic_graph"}
PAUSING_PEERS: Final = ("Burr", "LangGraph")
OURS: Final = "loopcheck"
WITH_ROWS: Final = "loopcheck with rows"
BURR_REUSED: Final = "Burr reusing its Application"
FLOOR: Final = "plain loop"
COMPARED_ITERATIONS: Final = (1, 100)

_MODULES: Final = {**PEERS, FLOOR: "plain_loop"}


def _curve(name: str, builder: str, sizes: Iterable[int]) -> dict[str, tuple[str, int]]:
    return {f"{name}/{size}": (builder, size) for size in sizes}


WORKLOADS: Final[dict[str, tuple[str] | tuple[str, int]]] = {
    f"dispatch/{OURS}": ("on_reference:straight",),
    **{f"dispatch/{name}": (f"peers.{module}:dispatch",) for name, module in _MODULES.items()},
    "shape/branches with skips": ("on_reference:branches",),
    "shape/nested loops": ("on_reference:nested",),
    "shape/wide join": ("on_reference:wide_join",),
    "shape/templates": ("on_reference:templates",),
    "shape/variable updates": ("on_reference:updates",),
    **_curve(f"resume/{OURS}", "on_reference:resume", (1, 10, 100, 1_000, 10_000)),
    **{
        f"resume/{name}/{iteration}": (f"peers.{_MODULES[name]}:resume", iteration)
        for name in (*PAUSING_PEERS, FLOOR)
        for iteration in COMPARED_ITERATIONS
    },
    **_curve(f"resume/{BURR_REUSED}", "peers.on_burr:resume_reusing", COMPARED_ITERATIONS),
    **_curve(f"resume/{WITH_ROWS}", "on_reference:resume_with_rows", (1, 10, 100, 1_000, 10_000)),
    **_curve("depth", "on_reference:resume_at_depth", range(1, 9)),
    **_curve("iterations", "on_reference:straight", (10, 100, 1_000, 10_000, 100_000)),
    **_curve("surrounded", "on_reference:surrounded", (10, 100, 1_000, 10_000)),
    **_curve("fold", "on_reference:fold", (10, 100, 1_000, 10_000)),
    **_curve("load", "on_reference:loading", (10, 100, 1_000, 10_000)),
    "stage/generate": ("stages:generate",),
    "stage/oracle": ("stages:oracle",),
    "stage/compile": ("stages:compile_",),
    "stage/run": ("stages:run",),
    "stage/judge": ("stages:judge",),
    "stage/shrink": ("stages:shrink",),
    "case/fixed": ("stages:fixed_case",),
    "case/campaign": ("stages:campaign",),
    "case/yardstick": ("yardstick:plain_hypothesis",),
}


def build(name: str) -> Work:
    builder, *arguments = WORKLOADS[name]
    work: Work = pkgutil.resolve_name(f"benchmarks.{builder}")(*arguments)
    return work
