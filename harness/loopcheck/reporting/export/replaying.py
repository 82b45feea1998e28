"""What stands in for a script where the adapter cannot write one: a pytest file that replays the case."""

import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

from loopcheck.campaign.engines import Engine
from loopcheck.contract.adapter import Adapter, Export
from loopcheck.redaction import redacted_command
from loopcheck.text import docstring
from loopcheck_strategies.case import Case
from loopcheck_strategies.casefile import dump_case

_TEMPLATE = '''{docstring}

import pytest

import loopcheck
{imports}
CASE = r"""
{case}
"""


def test_pausing_does_not_change_the_result(tmp_path):
    (tmp_path / "case.json").write_text(CASE, "utf-8")
    case = loopcheck.load_case(tmp_path / "case.json")
    examination = loopcheck.examine(case, {arguments}, workers=1)
    assert [violation.sentence for violation in examination.violations] == []


if __name__ == "__main__":
    raise SystemExit(pytest.main([__file__]))
'''


def replaying_test(case: Case, heading: str, engine: Engine | Adapter, settings: Mapping[str, object]) -> Export:
    """`settings` are keywords for `loopcheck.examine`. An adapter that was given as an object is made anew."""
    imports = ""
    if isinstance(engine, Adapter):
        imports = f"from {type(engine).__module__} import {type(engine).__name__}\n"
    arguments = [_source(engine), *(f"{name}={_source(value)}" for name, value in settings.items())]
    # JSON has no three quotes in a row, so only what is invisible or not UTF-8 needs care.
    text = "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in dump_case(case).strip())
    source = _TEMPLATE.format(docstring=docstring(heading), imports=imports, case=text, arguments=", ".join(arguments))
    return Export(source, ".py")


def _source(value: object) -> str:
    if isinstance(value, Adapter):
        return f"{type(value).__name__}()"
    if isinstance(value, Engine):
        # An address may hold a password, and the current folder is where the file will be run.
        given = {field.name: getattr(value, field.name) for field in fields(value) if field.name != "url"}
        given["command"] = value.command and redacted_command(value.command)
        chosen = (f"{name}={_source(part)}" for name, part in given.items() if part and part != Path.cwd())
        return f"loopcheck.Engine({', '.join(chosen)})"
    return repr(str(value) if isinstance(value, Path) else value)
