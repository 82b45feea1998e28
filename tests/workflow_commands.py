"""Runs `play` and `audit` in this process, on a file or on a workflow built in a test."""

import json

from typer.testing import CliRunner

from engine.engine_builders import literal, node
from loopcheck.cli import app
from shorthand import ROOT

TRACES = ROOT / "tests/data/fastgpt/traces"
FAULTY_TRACES = ROOT / "tests/data/fastgpt/traces-faulty"
EXAMPLE = ROOT / "examples/workflows/expense-review.json"


def invoke(*arguments, typed=""):
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)


def written(folder, document):
    path = folder / "workflow.json"
    path.write_text(json.dumps(document))
    return path


def form_of(node_id, *fields):
    keys = [field["key"] for field in fields]
    return node(node_id, "formInput", [literal("userInputForms", list(fields))], [*keys, "formInputResult"])
