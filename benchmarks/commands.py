"""Whole commands, at their usual size and at ten times that. CPU time includes start-up and child processes."""

import json
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import loopcheck
from benchmarks import workflows
from benchmarks.work import AGAIN, STOP
from loopcheck.reporting.html import render_html

_LOOPCHECK: Final = ("-m", "loopcheck")
_SLOW_TO_IMPORT: Final = {"loopcheck_engine", "langgraph", "graphon", "hypothesis", "deepdiff"}
_FAULT: Final = "inner-outputs-lost"


def _python(folder: Path, *arguments: str) -> float:
    def children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = children()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{shlex.join(arguments)} failed:\n{done.stdout}{done.stderr}"
    return children() - before


def _play(folder: Path, turns: int) -> float:
    (folder / "asking.json").write_text(json.dumps(workflows.asking()))
    answers = [json.dumps({"answer": answer}) for answer in (*[AGAIN] * (turns - 2), STOP)]
    return _python(folder, *_LOOPCHECK, "play", "asking.json", *(f"--say={text}" for text in ("go", *answers)))


def _audit(folder: Path, nodes: int) -> float:
    (folder / "forms.json").write_text(json.dumps(workflows.forms(nodes)))
    return _python(folder, *_LOOPCHECK, "audit", "forms.json")


def _over_the_protocol(folder: Path, cases: int) -> float:
    serve = shlex.join([sys.executable, *_LOOPCHECK, "serve"])
    return _python(folder, *_LOOPCHECK, "run", "--exec", serve, "--cases", str(cases))


def _plugin(folder: Path, cases: int) -> float:
    (folder / "test_gate.py").write_text('import loopcheck\n\nTestEngine = loopcheck.suite("reference")\n')
    return _python(folder, "-m", "pytest", f"--loopcheck-cases={cases}")


def _html(folder: Path, findings: int) -> float:
    report = loopcheck.run(loopcheck.Engine(faults=(_FAULT,)), cases=20)
    report.findings = [report.findings[0]] * findings
    render_html(report, folder)
    started = time.process_time()
    render_html(report, folder)
    return time.process_time() - started


_COMMANDS: Final[dict[str, tuple[Callable[[Path, int], float], int, str]]] = {
    "play": (_play, 10, "turns"),
    "audit": (_audit, 10, "nodes"),
    "run --exec": (_over_the_protocol, 100, "cases"),
    "pytest plugin": (_plugin, 500, "cases"),
    "HTML report": (_html, 10, "findings"),
}


def at_two_sizes() -> list[dict[str, Any]]:
    with TemporaryDirectory() as folder:
        return [
            {"name": name, "size": size, "unit": unit, "seconds": [run(Path(folder), size * by) for by in (1, 10)]}
            for name, (run, size, unit) in _COMMANDS.items()
        ]


def unused_plugin() -> float:
    """CPU seconds to import it after pytest. Timing whole runs of pytest would drown that in noise."""
    code = "from time import process_time as now; import pytest; "
    code += "t = now(); import loopcheck.pytest_plugin; print(now() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


def help_command() -> dict[str, Any]:
    command = [sys.executable, "-X", "importtime", *_LOOPCHECK, "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "typer" in imported, "the imports were not listed"
    seconds = min(_python(Path.cwd(), *_LOOPCHECK, "--help") for _ in range(3))
    return {"seconds": seconds, "slow_imports": sorted(imported & _SLOW_TO_IMPORT)}
