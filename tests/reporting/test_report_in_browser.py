import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from report_samples import OddAdapter, parse_html, report_of

import loopcheck
from loopcheck.reporting.html import render_html

pytestmark = pytest.mark.browser

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
# The report forbids scripts, so a page around it takes the measurements, in a laptop's frame and a phone's.
MEASURING_PAGE = """<!DOCTYPE html><html><body>
<iframe src="report.html" width="1280"></iframe><iframe src="report.html" width="360"></iframe><pre></pre>
<script>
onload = () => document.querySelector("pre").textContent = JSON.stringify([frames[0], frames[1]].map((view) => {
  const all = (selector) => [...view.document.querySelectorAll(selector)];
  all("details").forEach((details) => details.open = true);
  const brightness = (colour) => colour.match(/\\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
  const style = view.getComputedStyle(view.document.body);
  const root = view.document.documentElement;
  const [expected, actual] = all(".differs td").map((cell) => cell.getBoundingClientRect());
  const spills = (label) => label.getBBox().width > label.previousSibling.getBBox().width;
  return {
    page: brightness(style.backgroundColor),
    ink: brightness(style.color),
    overflow: root.scrollWidth - root.clientWidth,
    drawings: all(".flowchart svg").filter((svg) => svg.getBoundingClientRect().height > 50).length,
    spilling: all(".flowchart text").filter(spills).map((label) => label.textContent),
    sideBySide: expected.top === actual.top && expected.right <= actual.left + 1,
    scripts: all("script").length,
    requests: view.performance.getEntriesByType("resource").length,
  };
}));
</script></body></html>"""


def measure(folder, *flags):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert browser, "this test needs chromium on PATH"
    (folder / "measure.html").write_text(MEASURING_PAGE)
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *FLAGS.split(), *as_root, *flags, f"--user-data-dir={folder / 'profile'}"]
    done = subprocess.run([*command, (folder / "measure.html").as_uri()], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(parse_html(done.stdout).findtext(".//pre"))


@pytest.mark.parametrize("dark", [False, True])
def test_the_report_reads_well_on_a_laptop_and_a_phone(tmp_path, dark):
    odd = loopcheck.run(OddAdapter(), cases=2)
    report = replace(odd, findings=report_of("fastgpt-4.16").findings + odd.findings)
    (tmp_path / "report.html").write_text(render_html(report, Path("out")), "utf-8")
    for view in measure(tmp_path, f"--blink-settings=preferredColorScheme={0 if dark else 1}"):
        darker, lighter = ("page", "ink") if dark else ("ink", "page")
        assert view.pop(darker) < 0.2
        assert view.pop(lighter) > 0.8
        assert view == {
            "overflow": 0,
            "drawings": sum(1 + len(finding.variants) for finding in report.findings),
            "spilling": [],
            "sideBySide": True,
            "scripts": 0,
            "requests": 0,
        }
