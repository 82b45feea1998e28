"""Pieces for writing an export as a Python script."""

import subprocess
import sys
import textwrap
from typing import Final

from loopcheck.errors import AdapterError
from loopcheck.text import printable

LINE_LENGTH: Final = 120


def docstring(text: str) -> str:
    """Any text, an engine's error included, as a wrapped docstring."""
    escaped = printable(text).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    lines = textwrap.wrap(escaped, LINE_LENGTH - 7, break_long_words=False, break_on_hyphens=False)
    return '"""' + "\n".join(lines) + ("\n" if len(lines) > 1 or escaped.endswith('"') else "") + '"""'


def formatted(source: str) -> str:
    """The script without unused imports, with the others sorted and merged, and laid out by ruff."""
    return _ruff(_ruff(source, "check", "--select=F401,F811,I", "--fix-only"), "format")


def _ruff(source: str, *arguments: str) -> str:
    settings = ("--isolated", "--no-cache", "--quiet", f"--line-length={LINE_LENGTH}")
    command = [sys.executable, "-P", "-m", "ruff", *arguments, *settings, "-"]
    result = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        raise AdapterError(f"ruff could not format the script: {result.stderr.strip()}")
    return result.stdout
