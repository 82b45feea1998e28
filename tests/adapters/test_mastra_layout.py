"""How the Mastra adapter's scripts look. None of this needs Node."""

from pathlib import Path

import pytest

from loopcheck.adapters.mastra.export.layout import WIDTH, laid_out
from loopcheck.adapters.mastra.javascript import used

FINDINGS = sorted((Path(__file__).parents[2] / "reports" / "findings").glob("mastra-*"))
LONG = "x" * 70


@pytest.mark.parametrize(
    ("line", "lines"),
    [
        (
            f'await run.resume({{ step: path, resumeData: "a, {LONG}" }});',
            ["await run.resume({", "  step: path,", f'  resumeData: "a, {LONG}",', "});"],
        ),
        (
            f"async ({{ a }}) => a === undefined ? suspend({LONG}) : {LONG},",
            ["async ({ a }) =>", "  a === undefined", f"    ? suspend({LONG})", f"    : {LONG},"],
        ),
        # A comma would be a syntax error in these.
        (f"return !({LONG} || {LONG});", ["return !(", f"  {LONG} || {LONG}", ");"]),
        (f"return state[{LONG} + {LONG}];", ["return state[", f"  {LONG} + {LONG}", "];"]),
    ],
)
def test_a_long_line_breaks_at_its_outermost_joint(line, lines):
    assert laid_out(line).splitlines() == lines


def test_text_keys_and_properties_use_no_name():
    code = 'task("state", { writer: a.suspend, b: [...inputData] }, c ? resumeData : 0)'
    assert used(["state", "writer", "suspend", "inputData", "resumeData"], code) == ["inputData", "resumeData"]


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda path: path.name)
def test_a_page_holds_its_short_script(finding):
    script = (finding / "reproduction.mjs").read_text(encoding="utf-8")
    assert f"```js\n{script}```" in (finding / "README.md").read_text(encoding="utf-8")
    assert len(script.splitlines()) <= 100
    assert max(map(len, script.splitlines())) <= WIDTH
    assert script.count("assert.") == 1
