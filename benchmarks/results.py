"""From raw times to ratios, and from ratios to the verdict on each target."""

import operator
from collections.abc import Iterable, Iterator
from statistics import geometric_mean
from typing import Any, Final, TypeAlias

from benchmarks.catalogue import BURR_REUSED, BY_HAND, IN_LOOP_RUN, OURS, PAUSING_PEERS, PEERS, WITH_ROWS
from benchmarks.shapes import SHAPES

Json: TypeAlias = dict[str, Any]

HEADLINE_ITERATION: Final = 100
FLAT: Final = 1.5
"""Caches make a large run dearer per unit than a small one. Anything worse than linear goes far past this."""

_RELATIONS: Final = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


def least_times(benchmarks: Iterable[Json]) -> dict[str, Json]:
    """For each workload, the least CPU microseconds per unit over all passes of pytest-benchmark's report."""
    workloads: dict[str, Json] = {}
    for entry in benchmarks:
        name, extra = entry["params"]["name"], entry["extra_info"]
        microseconds = float(f"{entry['stats']['min'] / extra['units'] * 1e6:.4g}")
        known = workloads.setdefault(name, {"us": microseconds, "samples": 0, **extra["facts"]})
        known["us"] = min(known["us"], microseconds)
        known["samples"] += entry["stats"]["rounds"]
    return workloads


def group(data: Json, prefix: str, figure: str = "us") -> dict[str, float]:
    """One figure of each workload directly under the prefix, by the rest of its name."""
    names = {name: name.rpartition("/") for name in data["workloads"]}
    return {last: data["workloads"][name][figure] for name, (head, _, last) in names.items() if head == prefix}


def resume_time(data: Json, contender: str, iteration: int = HEADLINE_ITERATION) -> float:
    return group(data, f"resume/{contender}")[str(iteration)]


def conclude(measured: Json) -> Json:
    """The measurements, with the ratios and the targets in front."""
    shapes, cases = {shape: group(measured, f"dispatch/{shape}") for shape in SHAPES}, group(measured, "case")
    dispatch_peers = {shape: min(PEERS, key=times.__getitem__) for shape, times in shapes.items()}
    by_shape = {shape: times[dispatch_peers[shape]] / times[OURS] for shape, times in shapes.items()}
    resume_peer = min(PAUSING_PEERS, key=lambda peer: resume_time(measured, peer))
    ours, peer = resume_time(measured, OURS), resume_time(measured, resume_peer)
    ratios = {
        "dispatch_speedup": geometric_mean(by_shape.values()),
        "dispatch_speedup_over_burr": geometric_mean(times["Burr"] / times[OURS] for times in shapes.values()),
        "resume_speedup": peer / ours,
        "resume_speedup_with_rows": peer / resume_time(measured, WITH_ROWS),
        "resume_speedup_in_loop_run": peer / resume_time(measured, IN_LOOP_RUN),
        "resume_speedup_over_reused_application": resume_time(measured, BURR_REUSED) / ours,
        "resume_speedup_over_pausing_by_hand": resume_time(measured, BY_HAND) / ours,
        "campaign_speedup": cases["yardstick"] / cases["campaign"],
    }
    front: Json = {name: round(ratio, 3) for name, ratio in ratios.items()}
    front["dispatch_speedup_by_shape"] = {shape: round(ratio, 3) for shape, ratio in by_shape.items()}
    front["fastest_peer"] = {"dispatch": dispatch_peers, "resume": resume_peer}
    data = measured | front
    front["targets"] = [*_engine_targets(data), *_harness_targets(data), *_gate_targets(data["gate_trial"])]
    return front | {name: value for name, value in measured.items() if name not in front}


def _verdict(target: str, goal: str, figure: str, met: bool) -> Json:
    return {"target": target, "goal": goal, "figure": figure, "status": "met" if met else "missed"}


def _target(target: str, value: float, relation: str, bound: float, unit: str = "x") -> Json:
    figure = f"{value:.{2 if unit == 'x' else 1}f}{unit}"
    return _verdict(target, f"{relation} {bound:g}{unit}", figure, _RELATIONS[relation](value, bound))


def _growth(curve: dict[str, float]) -> float:
    """The dearest size against the smallest."""
    return max(curve.values()) / next(iter(curve.values()))


def _engine_targets(data: Json) -> Iterator[Json]:
    peer = data["fastest_peer"]["resume"]
    yield _target("Dispatch, times as fast as the fastest peer of each shape", data["dispatch_speedup"], "at least", 2)
    yield _target("Dispatch, times as fast as Burr", data["dispatch_speedup_over_burr"], "at least", 20)
    yield _target(f"Resume on the peers' graph, times as fast as {peer}", data["resume_speedup"], "at least", 3)
    yield _target(f"Resume in a `loopRun`, times as fast as {peer}", data["resume_speedup_in_loop_run"], "at least", 3)
    for what, figure in (("A turn with its rows stored", "us"), ("The bytes that it writes", "bytes")):
        curve = group(data, f"resume/{WITH_ROWS}", figure)
        yield _target(f"{what}, at iteration 10,000 against 10", curve["10000"] / curve["10"], "at most", 1.2)
    for prefix, target in (
        ("iterations", "Time per node, from 10 to 100,000 iterations"),
        ("surrounded", "Time per node, from 10 to 10,000 nodes around the loop"),
        ("fold", "Folding time per iteration, from 10 to 10,000 iterations"),
    ):
        yield _target(target, _growth(group(data, prefix)), "at most", FLAT)


def _harness_targets(data: Json) -> Iterator[Json]:
    campaign = data["workloads"]["case/campaign"]
    yield _target("A whole checked case, times as fast as the yardstick", data["campaign_speedup"], "at least", 20)
    yield _target("Steps in its average case", campaign["steps"], "at least", 12, "")
    yield _target("Pauses in its average case", campaign["pauses"], "at least", 3, "")
    for engine, times in data["workers"].items():
        gain = times["one_worker_seconds"] / times["two_workers_seconds"]
        yield _target(f"Two workers against one, on `{engine}`", gain, "at least", 1.7)
    imports = data["help"]["slow_imports"]
    target = "Engines, Hypothesis or DeepDiff that `loopcheck --help` imports"
    yield _verdict(target, "none", ", ".join(imports) or "none", not imports)
    yield _target("Importing the unused pytest plugin", 1000 * data["unused_plugin_seconds"], "under", 20, " ms")
    growth = {command["name"]: command["seconds"][1] / command["seconds"][0] for command in data["commands"]}
    steepest = max(growth, key=growth.__getitem__)
    yield _target(f"The steepest command ({steepest}) at ten times the size", growth[steepest], "at most", 10 * FLAT)


def _gate_targets(trial: Json) -> Iterator[Json]:
    passed = [not run["failed"] for run in trial["runs"] if run["change"] == "none"]
    caught = [run["failed"] for run in trial["runs"] if run["change"] != "none"]
    for target, right in (
        ("Runs of unchanged code that the speed gate passes", passed),
        (f"Planted slowdowns of {trial['slowdown']:.0%} that it catches", caught),
    ):
        yield _verdict(target, "all", f"{sum(right)} of {len(right)}", all(right))
