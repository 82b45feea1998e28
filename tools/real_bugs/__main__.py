"""Measures one version of loopcheck, and writes reports/real-bugs.json and the page beside it."""

import argparse
import json
import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Final

from benchmarks.gate import ROOT, SOURCE_ROOTS
from tools.real_bugs.page import Results, key_of, page
from tools.real_bugs.releases import Pair, Release, published_pairs
from tools.real_bugs.trial import Exposed

_RESULTS: Final = ROOT / "reports/real-bugs.json"


def _trial(pair: Pair, seed: int, cache: Path, source: Path) -> Exposed | None:
    roots = [source / root for root in SOURCE_ROOTS.values()]
    base = Release(pair.engine, pair.fixed, cache).running(roots, "-m", "loopcheck", "serve", "--engine", pair.engine)
    script = str(Path(__file__).with_name("trial.py"))
    command = Release(pair.engine, pair.broken, cache).running(roots, "-P", script, pair.engine, base, str(seed))
    printed = subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE, text=True).stdout
    exposed: Exposed | None = json.loads(printed.splitlines()[-1])
    print(key_of(pair), f"seed {seed}:", exposed, file=sys.stderr)
    return exposed and (exposed[0], round(exposed[1], 1), exposed[2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder in which the releases are installed, and kept")
    parser.add_argument("--source", type=Path, default=ROOT, help="another clone of loopcheck to measure")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    cache, source, pairs = arguments.cache.resolve(), arguments.source.resolve(), published_pairs()
    cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(Release.install, {Release(pair.engine, one, cache) for pair in pairs for one in pair[1:]}))
        trials = {
            key_of(pair): [pool.submit(_trial, pair, seed, cache, source) for seed in range(arguments.seeds)]
            for pair in pairs
        }
    version = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    results: Results = json.loads(_RESULTS.read_text("utf-8")) if _RESULTS.exists() else {}
    results[version] = {key: [trial.result() for trial in seeds] for key, seeds in trials.items()}
    _RESULTS.write_text(json.dumps(results, indent=1) + "\n", "utf-8")
    _RESULTS.with_suffix(".md").write_text(page(results, pairs), "utf-8")


if __name__ == "__main__":
    main()
