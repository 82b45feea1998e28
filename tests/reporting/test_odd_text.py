"""An engine's text stays text in every format."""

import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from report_samples import (
    MARKUP,
    ODD_TEXT,
    SPELLED_CONTROLS,
    OddAdapter,
    faulty,
    finding_of,
    having,
    parse_html,
    text_of,
)

import loopcheck
from loopcheck.reporting.folder import OutputFolder
from loopcheck.reporting.terminal import Terminal
from loopcheck_strategies.workflow import Ask, Task
from shorthand import case_of, each, item

SHOWN = SPELLED_CONTROLS + MARKUP
RAW_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\uffff]")


@pytest.fixture(scope="module")
def report():
    crashed = loopcheck.run(OddAdapter(), cases=2)
    odd_values = case_of(each([f"</text><b>\x9b{MARKUP}"], Ask("ask1"), Task("task1", (item(),))))
    return replace(crashed, findings=[*crashed.findings, finding_of(odd_values, faulty("inner-outputs-lost"))])


@pytest.fixture(scope="module")
def files(report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    OutputFolder(folder).write(report)
    return {path.name: path.read_bytes().decode() for path in folder.iterdir() if path.is_file()}


def test_no_file_holds_a_control_character(files):
    assert {name: RAW_CONTROLS.findall(text) for name, text in files.items()} == {name: [] for name in files}


def test_json_keeps_the_exact_text(files):
    document = json.loads(files["report.json"])
    assert document["engine"]["name"] == document["engine"]["notes"][0] == ODD_TEXT
    assert ODD_TEXT in document["findings"][0]["sentence"]


def test_html(files):
    root = parse_html(files["report.html"])
    assert not {element.tag for element in root.iter()} & {"script", "b"}
    assert all(link.get("href").startswith("#") for link in root.iter("a"))
    assert SHOWN in text_of(root.find(".//h1"))
    assert SHOWN in text_of(having(root, "sentence")[0])
    assert text_of(root.find(".//section[@id='about']")).count(SHOWN) == 5
    assert any(MARKUP in tooltip.text for tooltip in root.findall(".//g/title"))


def test_junit(files):
    root = ElementTree.fromstring(files["junit.xml"])
    assert root[0].get("name") == f"loopcheck.{SHOWN}"
    failure = root.find(".//testcase[@name='right-ending']/failure")
    assert SHOWN in failure.get("message")
    assert SHOWN in failure.text


def test_markdown(files):
    root = parse_html(f"<main>{MarkdownIt().enable(['table', 'strikethrough']).render(files['summary.md'])}</main>")
    assert text_of(root[0]) == f"loopcheck: fail on {SHOWN} {SHOWN}"
    assert text_of(root[-1]) == f"Note: {SHOWN}"
    assert not {element.tag for element in root.iter()} & {"script", "b", "a", "h1"}
    assert text_of(root.find("pre")).count(SHOWN) >= 3


def test_the_terminal(report, capsys):
    Terminal().show_report(report, Path("out"))
    printed = capsys.readouterr().out
    assert not RAW_CONTROLS.search(printed)
    assert f"the engine crashed: {SHOWN}" in printed
    assert f"Note: {SHOWN}" in printed
