"""Where and on what the figures were measured."""

import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any, Final

_PACKAGES: Final = (
    "loopcheck",
    "pocketflow",
    "apache-burr",
    "langgraph",
    "pydantic-graph",
    "pydantic",
    "hypothesis",
    "deepdiff",
    "pytest-benchmark",
)


def revision() -> str:
    command = ["git", "rev-parse", "--short", "HEAD"]
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, check=False)
    return done.stdout.strip() or "unknown"


def describe(info: dict[str, Any]) -> dict[str, object]:
    """From pytest-benchmark's account of the machine, without its name."""
    return {
        "cpu": info["cpu"].get("brand_raw", "unknown"),
        "cores": info["cpu"]["count"],
        "system": f"{info['system']} {info['machine']}",
        "python": f"{info['python_implementation']} {info['python_version']}",
    }


def versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES}
