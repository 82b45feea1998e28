"""The speed gate: times a base revision and the work tree by turns, and fails on their ratio."""

import argparse
import importlib
import io
import multiprocessing
import os
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Final

from benchmarks.sampling import prepare, sample

ROOT: Final = Path(__file__).parent.parent
SOURCE_ROOTS: Final = {
    "loopcheck_strategies": "strategies",
    "loopcheck_engine": "reference_engine",
    "loopcheck": "harness",
}
LIMIT: Final = 1.15
GATED: Final = (
    "dispatch/branches/loopcheck",
    "dispatch/templates/loopcheck",
    "loop/before it is compiled",
    "loop/as a loopRun",
    "resume/loopcheck/100",
    "resume/loopcheck saving the whole chat/100",
    "depth/8",
    "fold/100",
    "load/100",
    "stage/generate",
    "case/fixed",
)

_PAIRS: Final = 11
_SUSPICIOUS: Final = 1.07
_RETESTS: Final = 4


class GateError(Exception):
    """The two trees could not be compared."""


def export(revision: str, folder: Path, repository: Path = ROOT) -> Path:
    command = ["git", "archive", "--format=zip", "--end-of-options", revision, *SOURCE_ROOTS.values()]
    done = subprocess.run(command, cwd=repository, capture_output=True, check=False)
    if done.returncode:
        raise GateError(f"cannot read the revision {revision!r}: {done.stderr.decode(errors='replace').strip()}")
    zipfile.ZipFile(io.BytesIO(done.stdout)).extractall(folder)
    return folder


def _enter(tree: Path) -> None:
    """Make this process run the tree's product. The workloads are always those of the work tree."""
    sys.path[:0] = [str(tree / folder) for folder in SOURCE_ROOTS.values()]
    for package in SOURCE_ROOTS:
        if not Path(str(importlib.import_module(package).__file__)).is_relative_to(tree):
            raise GateError(f"{package} was not loaded from {tree}")
    if hasattr(os, "sched_setaffinity"):  # Two cores of a shared machine differ more than two revisions.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def _warm_up(name: str) -> None:
    prepare(name)


def _one_round(base: Path, head: Path, names: Sequence[str]) -> dict[str, float]:
    """In a new process for each tree. Neighbouring samples meet the same noise, so their ratio is steady."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context) as old, ProcessPoolExecutor(1, context) as new:
        for side, pool, tree in (("the base", old, base), ("the work tree", new, head)):
            try:
                pool.submit(_enter, tree).result()
                list(pool.map(_warm_up, names))
            except Exception as error:
                raise GateError(f"{side} cannot run the workloads: {type(error).__name__}: {error}") from error
        ratios: dict[str, list[float]] = {name: [] for name in names}
        for pair in range(_PAIRS):
            for name in names:
                order = (old, new) if pair % 2 else (new, old)
                seconds = {pool: pool.submit(sample, name).result() for pool in order}
                ratios[name].append(seconds[new] / seconds[old])
    return {name: median(values) for name, values in ratios.items()}


def compare(base: Path, head: Path) -> dict[str, float]:
    """Each workload's time on `head` over its time on `base`."""
    first = _one_round(base, head, GATED)
    # One process can be unlucky in its memory layout, so whatever looks slower gets more of them.
    suspects = [name for name, ratio in first.items() if ratio > _SUSPICIOUS]
    rounds = [first, *(_one_round(base, head, suspects) for _ in range(_RETESTS if suspects else 0))]
    return {name: median(ratios[name] for ratios in rounds if name in ratios) for name in GATED}


def slower(ratios: dict[str, float]) -> list[str]:
    return [name for name, ratio in ratios.items() if ratio > LIMIT]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate", description=__doc__)
    parser.add_argument("base", help="a git revision")
    revision = parser.parse_args().base
    try:
        with TemporaryDirectory() as folder:
            ratios = compare(export(revision, Path(folder)), ROOT)
    except GateError as error:
        print(f"speed gate: {error}", file=sys.stderr)
        return 2
    failed = slower(ratios)
    for name, ratio in ratios.items():
        print(f"{name:32} {ratio:5.2f}x{'  SLOWER' if name in failed else ''}")
    print(f"{'FAIL' if failed else 'PASS'}: {len(failed)} of {len(ratios)} over {LIMIT}x the CPU time of {revision}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
