"""Runs every benchmark, and writes the report."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import commands, machine, plots, report, results
from benchmarks.gate import ROOT
from benchmarks.gate_trial import RECORD


def _suite() -> Any:
    with TemporaryDirectory() as folder:
        output = Path(folder, "suite.json")
        options = ["-q", "-x", "--benchmark-quiet", f"--benchmark-json={output}"]
        subprocess.run([sys.executable, "-m", "pytest", "benchmarks/test_speed.py", *options], cwd=ROOT, check=True)
        return json.loads(output.read_bytes())


def _two_workers(engine: str) -> Any:
    print("measuring two workers on", engine, flush=True)
    command = [sys.executable, "-m", "benchmarks.campaigns", engine]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


def _measure() -> results.Json:
    load_before = os.getloadavg()[0]
    suite = _suite()
    return {
        "command": "make bench",
        "date": suite["datetime"][:10],
        "revision": machine.revision(),
        "machine": machine.describe(suite["machine_info"]) | {"load_before": round(load_before, 1)},
        "versions": machine.versions(),
        "workloads": results.least_times(suite["benchmarks"]),
        "workers": {engine: _two_workers(engine) for engine in ("reference", "langgraph")},
        "help": commands.help_command(),
        "unused_plugin_seconds": commands.unused_plugin(),
        "commands": commands.at_two_sizes(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "reports", help="the folder of the report")
    parser.add_argument("--redraw", action="store_true", help="measure nothing, and use the folder's benchmarks.json")
    options = parser.parse_args()
    data_file = options.out / "benchmarks.json"
    measured = json.loads(data_file.read_bytes()) if options.redraw else _measure()
    data = results.conclude(measured | {"gate_trial": json.loads(RECORD.read_bytes())})
    options.out.mkdir(parents=True, exist_ok=True)
    data_file.write_text(json.dumps(data, indent=1) + "\n")
    (options.out / "benchmarks.md").write_text(report.render(data), encoding="utf-8")
    plots.draw(data, options.out)
    for target in data["targets"]:
        print(f"{target['status']:13}{target['target']}: {target['figure']}")


if __name__ == "__main__":
    main()
