import re

import pytest

from shorthand import ROOT


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [("strategies", "loopcheck|loopcheck_engine"), ("reference_engine", "loopcheck|loopcheck_strategies")],
)
def test_only_the_harness_imports_the_other_packages(folder, forbidden):
    pattern = re.compile(rf"^\s*(from|import) ({forbidden})\b", re.MULTILINE)
    sources = list((ROOT / folder).rglob("*.py"))
    assert sources
    assert [path.name for path in sources if pattern.search(path.read_text())] == []
