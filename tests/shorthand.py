"""Short ways to write workflows and run the command line in tests."""

import subprocess
import sys
from pathlib import Path

from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.workflow import Const, ForEach, Ref, Workflow

ROOT = Path(__file__).parent.parent


def out(name):
    return Ref("output", name)


def item(name="each1"):
    return Ref("item", name)


def index(name="each1"):
    return Ref("index", name)


def var(name="var1"):
    return Ref("variable", name)


def each(items, *body, id="each1", **fields):
    return ForEach(id, Const(items), body, **fields)


def case_of(*body, variables=None, subworkflows=(), **script):
    return Case(Workflow(body, variables or {}, subworkflows), Script(**script))


def loopcheck_command(*arguments):
    return [sys.executable, "-m", "loopcheck", *map(str, arguments)]


def cli(*arguments, cwd):
    return subprocess.run(loopcheck_command(*arguments), cwd=cwd, capture_output=True, text=True, timeout=300)
