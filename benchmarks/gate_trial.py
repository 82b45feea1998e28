"""Tries the speed gate on unchanged code and on planted slowdowns, and records the result for the report."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final

from benchmarks import gate
from benchmarks.machine import revision

RECORD: Final = Path(__file__).with_suffix(".json")
SLOWDOWN: Final = 0.3

_UNCHANGED_RUNS: Final = 20
_PLANTED_RUNS: Final = 2
# What is slowed down: the package, and the module, class and method in it.
_PLANTS: Final = (
    ("loopcheck_engine", "chat", "Chat", "send"),
    ("loopcheck_engine", "chat", "Chat", "detail"),
    ("loopcheck", "diagnosis/examiner", "Examiner", "examine"),
)
_SLOW_METHOD: Final = """

def _slowed(method):
    from time import perf_counter, process_time

    def slow(*arguments, **keywords):
        started = process_time()
        result = method(*arguments, **keywords)
        end = perf_counter() + (process_time() - started) * {slowdown}
        while perf_counter() < end:
            pass
        return result

    return slow


{owner}.{method} = _slowed({owner}.{method})
"""


def plant(tree: Path, package: str, module: str, owner: str, method: str) -> Path:
    """Make the method spin after each call, for a share of the CPU time that the call took."""
    with (tree / gate.SOURCE_ROOTS[package] / package / f"{module}.py").open("a") as source:
        source.write(_SLOW_METHOD.format(slowdown=SLOWDOWN, owner=owner, method=method))
    return tree


def _run(change: str, base: Path, head: Path) -> dict[str, object]:
    ratios = gate.compare(base, head)
    worst = max(ratios, key=ratios.__getitem__)
    result = {
        "change": change,
        "failed": bool(gate.slower(ratios)),
        "worst": worst,
        "ratio": round(ratios[worst], 3),
        "load": round(os.getloadavg()[0], 1),
    }
    print(result, flush=True)
    return result


def main() -> None:
    commit = revision()
    with TemporaryDirectory() as name:
        base, twin = (gate.export(commit, Path(name, side)) for side in ("base", "twin"))
        runs = [_run("none", base, twin) for _ in range(_UNCHANGED_RUNS)]
        for place in _PLANTS:
            change = ".".join(place[2:])
            slow = plant(gate.export(commit, Path(name, change)), *place)
            runs += [_run(change, base, slow) for _ in range(_PLANTED_RUNS)]
    trial = {"command": "python -m benchmarks.gate_trial", "revision": commit, "cores": os.cpu_count()}
    RECORD.write_text(json.dumps({**trial, "limit": gate.LIMIT, "slowdown": SLOWDOWN, "runs": runs}, indent=1) + "\n")


if __name__ == "__main__":
    main()
