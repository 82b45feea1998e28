"""Every timed workload by name. A module is imported only when its workload is built, so peers are optional."""

import pkgutil
from collections.abc import Iterable
from typing import Final

from benchmarks.shapes import SHAPES
from benchmarks.work import Work

PEERS: Final = {
    "PocketFlow": "on_pocketflow",
    "Burr": "on_burr",
    "LangGraph": "on_langgraph",
    "pydantic-graph": "on_pydantic_graph",
}
PAUSING_PEERS: Final = ("Burr", "LangGraph")
OURS: Final = "loopcheck"
WITH_ROWS: Final = "loopcheck storing its rows"
WHOLE_CHAT: Final = "loopcheck saving the whole chat"
IN_LOOP_RUN: Final = "loopcheck in a loopRun"
BY_HAND: Final = "PocketFlow paused by hand"
BURR_REUSED: Final = "Burr reusing its Application"
FLOOR: Final = "plain loop"
COMPARED_ITERATIONS: Final = (1, 100)

_RESUMING: Final = {**{name: PEERS[name] for name in PAUSING_PEERS}, BY_HAND: "on_pocketflow", FLOOR: "plain_loop"}
_DISPATCHING: Final = {OURS: "on_reference", **{name: f"peers.{module}" for name, module in PEERS.items()}}


def _curve(name: str, builder: str, sizes: Iterable[int]) -> dict[str, tuple[str, int]]:
    return {f"{name}/{size}": (builder, size) for size in sizes}


WORKLOADS: Final[dict[str, tuple[str] | tuple[str, int | str]]] = {
    **{
        f"dispatch/{shape}/{name}": (f"{module}:dispatch", shape)
        for shape in SHAPES
        for name, module in _DISPATCHING.items()
    },
    "loop/before it is compiled": ("on_reference:uncompiled",),
    "loop/as a loopRun": ("on_reference:loop_run",),
    **_curve(f"resume/{OURS}", "on_reference:resume", (1, 10, 100, 1_000, 10_000)),
    **{
        f"resume/{name}/{iteration}": (f"peers.{module}:resume", iteration)
        for name, module in _RESUMING.items()
        for iteration in COMPARED_ITERATIONS
    },
    **_curve(f"resume/{BURR_REUSED}", "peers.on_burr:resume_reusing", COMPARED_ITERATIONS),
    **_curve(f"resume/{WITH_ROWS}", "on_reference:resume_with_rows", (1, 10, 100, 1_000, 10_000)),
    **_curve(f"resume/{WHOLE_CHAT}", "on_reference:resume_whole_chat", (1, 10, 100, 1_000, 10_000)),
    **_curve(f"resume/{IN_LOOP_RUN}", "on_reference:resume_in_loop_run", COMPARED_ITERATIONS),
    **_curve("depth", "on_reference:resume_at_depth", (1, 2, 4, 8)),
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
