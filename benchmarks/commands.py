"""Whole commands, at their usual size and at ten times that. CPU time includes start-up and child processes."""

import json
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import loopcheck
from benchmarks import workflows
from benchmarks.gate import ROOT
from benchmarks.work import AGAIN, STOP
from loopcheck.reporting.html import render_html
from loopcheck_strategies.actions import move
from loopcheck_strategies.capabilities import ACTION_FEATURES
from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.workflow import Ask, Block, Task, Workflow

_LOOPCHECK: Final = ("-m", "loopcheck")
_SLOW_TO_IMPORT: Final = {"loopcheck_engine", "langgraph", "graphon", "hypothesis", "deepdiff"}
_FAULT: Final = "inner-outputs-lost"
_SERVE: Final = shlex.join([sys.executable, *_LOOPCHECK, "serve"])
_MODULES_OF_ENGINES: Final = {"llamaindex": "workflows", "adk": "google.adk", "agent-framework": "agent_framework"}


def _python(folder: Path, *arguments: str, may_find: bool = False) -> float:
    def children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = children()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode in (0, int(may_find)), f"{shlex.join(arguments)} failed:\n{done.stdout}{done.stderr}"
    return children() - before


def _play(folder: Path, turns: int) -> float:
    (folder / "asking.json").write_text(json.dumps(workflows.asking()))
    answers = [json.dumps({"answer": answer}) for answer in (*[AGAIN] * (turns - 2), STOP)]
    return _python(folder, *_LOOPCHECK, "play", "asking.json", *(f"--say={text}" for text in ("go", *answers)))


def _audit(folder: Path, nodes: int) -> float:
    (folder / "forms.json").write_text(json.dumps(workflows.forms(nodes)))
    return _python(folder, *_LOOPCHECK, "audit", "forms.json")


def _audit_app(folder: Path, asks: int) -> float:
    app, orders = ROOT / "examples/audit/refunds.py", json.dumps({"orders": [f"A{number}" for number in range(asks)]})
    return _python(folder, *_LOOPCHECK, "audit", f"{app}:graph", "--input", orders, "--answer", "yes", may_find=True)


def _campaign(options: tuple[str, ...], folder: Path, cases: int) -> float:
    return _python(folder, *_LOOPCHECK, "run", *options, "--cases", str(cases), may_find="--engine" in options)


def _actions(folder: Path, cases: int) -> float:
    profile = f"import loopcheck\n\nALL = loopcheck.Profile(always={ACTION_FEATURES!r})\n"
    (folder / "actions.py").write_text(profile)
    return _campaign(("--strategy", "actions:ALL"), folder, cases)


def _export(folder: Path, steps: int) -> float:
    """A bare None is the shortest way to make LangGraph fail."""
    body: Block = (*(Task(f"task{number}") for number in range(1, steps)), Ask("ask1"))
    case = Case(Workflow(body), Script({"ask1": (None,)}, (move("bare"),)))
    (folder / "case.json").write_text(loopcheck.dump_case(case))
    return _python(folder, *_LOOPCHECK, "export", "case.json", "--engine", "langgraph")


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
    "audit of a LangGraph app": (_audit_app, 5, "asks"),
    "export to LangGraph": (_export, 10, "steps"),
    "run": (partial(_campaign, ()), 500, "cases"),
    "run with every action": (_actions, 500, "cases"),
    "run --exec": (partial(_campaign, ("--exec", _SERVE)), 100, "cases"),
    "run --against": (partial(_campaign, ("--against", _SERVE)), 100, "cases"),
    "pytest plugin": (_plugin, 500, "cases"),
    "HTML report": (_html, 10, "findings"),
    **{
        f"run --engine {engine}": (partial(_campaign, ("--engine", engine)), 15, "cases")
        for engine, module in _MODULES_OF_ENGINES.items()
        if find_spec(module.partition(".")[0]) and find_spec(module)
    },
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
