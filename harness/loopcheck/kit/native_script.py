"""Pieces for writing an export as a Python script."""

import subprocess
import sys
from typing import Final

from loopcheck.errors import AdapterError
from loopcheck.text import docstring

__all__ = ["LINE_LENGTH", "docstring", "formatted"]

LINE_LENGTH: Final = 120


def formatted(source: str) -> str:
    """The script without unused imports, with the others sorted and merged, and laid out by ruff."""
    rejoin = "--config=lint.isort.split-on-trailing-comma=false"
    return _ruff(_ruff(source, "check", "--select=F401,F811,I", "--fix-only", rejoin), "format")


def _ruff(source: str, *arguments: str) -> str:
    settings = ("--isolated", "--no-cache", "--quiet", f"--line-length={LINE_LENGTH}")
    command = [sys.executable, "-P", "-m", "ruff", *arguments, *settings, "-"]
    result = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        raise AdapterError(f"ruff could not format the script: {result.stderr.strip()}")
    return result.stdout
