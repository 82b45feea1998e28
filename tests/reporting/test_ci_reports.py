"""junit.xml and summary.md, and every format's handling of campaigns that end oddly."""

import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from report_samples import faulty, parse_html, report_of, text_of

import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.events import Found
from loopcheck.campaign.settings import Settings
from loopcheck.reporting.folder import OutputFolder
from loopcheck.reporting.junit import render_junit
from loopcheck.reporting.markdown import render_markdown

BUG = faulty("cumulative-wrapper")


def junit(report):
    """Each test case's outcome by name, having checked the totals and the exit code that they imply."""
    root = ElementTree.fromstring(render_junit(report, Path("out")))
    outcomes = {case.get("name"): case[0].tag if len(case) else "passed" for case in root.iter("testcase")}
    tags = list(outcomes.values())
    for element in (root, root[0]):
        counts = [int(element.get(name)) for name in ("tests", "failures", "errors")]
        assert counts == [len(tags), tags.count("failure"), tags.count("error")]
    # Jenkins's xUnit schema allows `skipped` on a suite only, and wants a time on each case.
    assert (root.get("skipped"), int(root[0].get("skipped"))) == (None, tags.count("skipped"))
    assert all(float(case.get("time")) >= 0 for case in root.iter("testcase"))
    assert report.exit_code == (1 if "failure" in tags else 3 if "error" in tags else 0)
    return outcomes


def without(feature, *faults):
    adapter = ReferenceAdapter(faults)
    adapter.capabilities = replace(adapter.capabilities, features=adapter.capabilities.features - {feature})
    return adapter


@pytest.fixture
def baseline(tmp_path):
    updating = loopcheck.run(BUG, cases=20, baseline=tmp_path, update_baseline=True)
    assert junit(updating)["no-double-count"] == "skipped"
    return tmp_path


def saved_cases(folder):
    return [path.name for path in folder.glob("no-double-count-*.json")]


def test_a_pass_has_one_test_case_for_each_invariant():
    assert list(junit(report_of())) == [invariant.name for invariant in report_of().checked]


def test_a_finding_is_a_failure_with_its_bug_report():
    report = report_of("cumulative-wrapper")
    assert [name for name, outcome in junit(report).items() if outcome == "failure"] == ["no-double-count"]
    failure = ElementTree.fromstring(render_junit(report, Path("out"))).find(".//failure")
    assert "Conversation" in failure.text
    assert f"loopcheck replay out/cases/{report.findings[0].file_name()} --fault cumulative-wrapper" in failure.text


def test_a_failure_names_every_shrunk_case_of_its_invariant():
    report = report_of("falsy-outputs-dropped")
    failure = ElementTree.fromstring(render_junit(report, Path("out"))).find(".//*[@name='variable-preserved']/failure")
    cases = [one for one in report.shrunk_cases if one.invariant == "variable-preserved"]
    assert len(cases) > 1
    assert [one for one in cases if one.file_name() not in failure.text] == []


def test_not_applicable_is_skipped_unless_nothing_applies():
    assert junit(loopcheck.run(without("record"), cases=30))["complete-detail-tree"] == "skipped"
    nothing = loopcheck.run(without("record"), cases=30, invariants=["complete-detail-tree"])
    assert junit(nothing) == {"complete-detail-tree": "error"}


def test_known_bugs_are_skipped(baseline):
    outcomes = junit(loopcheck.run(BUG, cases=20, baseline=baseline))
    assert {outcomes[name] for name in ["no-double-count", *saved_cases(baseline)]} == {"skipped"}
    assert outcomes["baseline.json"] == "passed"


def test_a_stale_entry_fails_until_the_baseline_is_updated(baseline):
    stale, report = saved_cases(baseline), loopcheck.run(cases=20, baseline=baseline)
    assert {name for name, outcome in junit(report).items() if outcome == "failure"} == set(stale)
    assert f"**fail** {stale[0]}: stale: this case now passes" in render_markdown(report, Path("out"))
    assert junit(loopcheck.run(cases=20, baseline=baseline, update_baseline=True))[stale[0]] == "skipped"


def test_a_vanished_capability_fails(baseline):
    report = loopcheck.run(without("batch", "cumulative-wrapper"), cases=20, baseline=baseline)
    assert junit(report)["baseline.json"] == "failure"
    assert "no longer has batch" in render_markdown(report, Path("out"))


def test_a_known_bug_does_not_hide_an_inconclusive_run(baseline):
    report = loopcheck.run(BUG, cases=0, baseline=baseline, invariants=["no-double-count"])
    assert junit(report)["no-double-count"] == "error"


def test_the_summary_has_a_table_and_each_bug_report():
    report = report_of("cumulative-wrapper")
    root = parse_html(f"<main>{MarkdownIt().enable('table').render(render_markdown(report, Path('out')))}</main>")
    assert text_of(root[0]).startswith("loopcheck: fail on reference")
    table = [list(map(text_of, row))[:2] for row in root.find("table/tbody")]
    assert table == [[result.name, result.status] for result in report.invariants]
    assert report.findings[0].violation.sentence in text_of(root.find("pre"))


def test_the_summary_stays_under_githubs_limit():
    report = report_of("cumulative-wrapper")
    wordy = replace(report.findings[0], violation=replace(report.findings[0].violation, sentence="界" * 100_000))
    text = render_markdown(replace(report, findings=[wordy] * 100), Path("out"))
    assert len(text.encode()) < 2**20
    assert "80 more findings" in text


def says_everywhere(folder, words):
    assert words in json.loads((folder / "report.json").read_bytes())["shortfall"]
    assert words in text_of(parse_html((folder / "report.html").read_text("utf-8")))
    assert words in ElementTree.parse(folder / "junit.xml").find(".//error").get("message")
    assert words in (folder / "summary.md").read_text("utf-8")


def test_a_campaign_of_no_cases_is_reported_as_inconclusive(tmp_path):
    assert set(junit(loopcheck.run(cases=0, out=tmp_path)).values()) == {"error"}
    says_everywhere(tmp_path, "only 0 pauses")


def test_an_interrupted_campaign_keeps_its_finding(tmp_path):
    campaign = Campaign(Settings(BUG), lambda event: isinstance(event, Found) and campaign.interrupt())
    OutputFolder(tmp_path).write(campaign.run())
    assert junit(campaign.report)["no-double-count"] == "failure"
    says_everywhere(tmp_path, "was interrupted")


def test_a_broken_adapter_leaves_no_green_report(tmp_path):
    adapter = ReferenceAdapter()
    adapter.open = None
    with pytest.raises(loopcheck.AdapterError):
        loopcheck.run(adapter, out=tmp_path)
    says_everywhere(tmp_path, "did not finish")


@pytest.mark.parametrize("mistake", [{"engine": "nope:Adapter"}, {"cases": -1}, {"baseline": "nowhere"}])
def test_a_campaign_that_cannot_start_leaves_no_green_report(tmp_path, mistake):
    loopcheck.run(cases=30, out=tmp_path)
    with pytest.raises(loopcheck.UsageError):
        loopcheck.run(out=tmp_path, **mistake)
    assert not list(tmp_path.glob("[!.]*.*"))


def test_a_file_that_took_the_place_of_a_report_is_kept(tmp_path):
    loopcheck.run(cases=30, out=tmp_path)
    (tmp_path / "junit.xml").write_text("mine")
    with pytest.raises(loopcheck.UsageError, match="not written by loopcheck"):
        loopcheck.run(out=tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.glob("[!.]*.*")} == {"junit.xml": "mine"}
