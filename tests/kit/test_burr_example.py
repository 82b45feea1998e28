"""The kit's tutorial is true."""

import re
import shlex

import pytest

from shorthand import ROOT, cli

PAGE = (ROOT / "docs/kit.md").read_text("utf-8")
EXAMPLE = ROOT / "examples/burr/burr_adapter.py"


def test_the_page_quotes_real_code_and_the_example_is_short():
    code = EXAMPLE.read_text() + (ROOT / "harness/loopcheck/adapters/llamaindex/__init__.py").read_text()
    quoted = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)
    assert quoted
    assert [block for block in quoted if block not in code] == []
    assert len(EXAMPLE.read_text().splitlines()) < 100


@pytest.mark.engines
def test_burr_passes(tmp_path):
    command, *shown = re.search(r"^```console\n(.*?)^```", PAGE, re.M | re.S)[1].splitlines()
    done = cli(*shlex.split(command)[2:], "--out", tmp_path, cwd=EXAMPLE.parent)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line for line in shown if line not in done.stdout] == []
