"""A finding as a Markdown page to paste into an issue."""

import platform
from importlib import metadata
from typing import Final

from loopcheck.reporting.export.script import TriedScript
from loopcheck.reporting.gfm import fenced, inline

_LANGUAGES: Final = {".py": "python", ".mjs": "js", ".js": "js", ".json": "json"}
_OUTPUT_LINES: Final = 12


def issue_page(script: TriedScript, title: str) -> str:
    expected, but, got = (script.sentence or "This case passed.").partition(", but ")
    python = f", Python {platform.python_version()}" if script.suffix == ".py" else ""
    blocks = [
        f"# {inline(title)}",
        "## Versions",
        inline(f"{script.engine}{python}, on {platform.system()}. Found by loopcheck {metadata.version('loopcheck')}."),
        "## Reproduction",
        _how_it_ran(script),
        fenced(script.text, _LANGUAGES.get(script.suffix, "text")),
        "## Expected",
        inline(f"{expected}." if but else expected),
    ]
    if but or script.trial.output:
        blocks.append("## Got")
    if but:
        blocks.append(inline(f"But {got}"))
    if script.trial.output:
        blocks.append(fenced("\n".join(script.trial.output.splitlines()[-_OUTPUT_LINES:]), "text"))
    return "\n\n".join(blocks) + "\n"


def _how_it_ran(script: TriedScript) -> str:
    if script.warning:
        return f"**{script.warning.splitlines()[0].rstrip(':.')}.**"
    if script.trial.result == "not run":
        return "loopcheck has not run this file."
    needs = "" if script.standalone else " It needs loopcheck and pytest."
    return f"This script exits with {int(script.trial.result == 'fails')}.{needs}"
