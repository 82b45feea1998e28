"""summary.md, in GitHub's Markdown, for a CI job's summary or a comment on a pull request."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

from loopcheck.campaign.report import Report
from loopcheck.reporting import gate, gfm, narrative
from loopcheck.reporting.json_report import case_path
from loopcheck.reporting.remarks import remarks
from loopcheck.text import counted

# GitHub drops a job summary of over 1 MiB.
_MAX_FINDINGS: Final = 20
_MAX_CHARACTERS: Final = 10_000
_MAX_GAPS: Final = 6


def render_markdown(report: Report, folder: Path) -> str:
    blocks = [*_verdict(report), *_findings(report, folder), *_baseline(report), *_coverage(report)]
    return "\n\n".join(blocks) + "\n"


def _verdict(report: Report) -> Iterator[str]:
    yield f"## loopcheck: {report.verdict} on {inline(f'{report.engine} {report.version}')}"
    yield (
        f"{counted(len(report.findings), 'finding')} in {counted(report.cases, 'case')}, "
        f"seed {report.seed}, {report.seconds:.1f} s."
    )
    if report.shortfall:
        yield f"Incomplete: {inline(report.shortfall)}."
    yield from map(inline, remarks(report))
    rows = ["| Invariant | Status | Why |", "| --- | --- | --- |"]
    for result in report.invariants:
        status = "**fail**" if result.status == "fail" else result.status
        reason = "" if result.reason == report.shortfall else result.reason
        rows.append(f"| {inline(result.name)} | {status} | {inline(reason)} |")
    yield "\n".join(rows)


def _findings(report: Report, folder: Path) -> Iterator[str]:
    for number, finding in enumerate(report.findings[:_MAX_FINDINGS], 1):
        yield f"### {number}. {inline(narrative.title(finding))}"
        yield fenced(narrative.bug_report(finding))
        yield fenced(narrative.command_for(report, folder / case_path(finding)))
        if finding.variants:
            yield f"report.html has {counted(len(finding.variants), 'more case')} with this symptom."
    if (more := len(report.findings) - _MAX_FINDINGS) > 0:
        yield f"report.html has {counted(more, 'more finding')}."


def _baseline(report: Report) -> Iterator[str]:
    results = [*gate.baseline_results(report), gate.capabilities_result(report)]
    labels = {"fail": "**fail**", "known": "known", "skip": "skipped"}
    lines = [
        f"- {labels[result.outcome]} {inline(result.name)}: {inline(result.message)}"
        for result in results
        if result.outcome != "pass"
    ]
    if lines:
        yield "### Baseline"
        yield "\n".join(lines)


def _coverage(report: Report) -> Iterator[str]:
    yield "### Coverage"
    yield f"{counted(report.coverage.pauses, 'pause')} resumed, {report.coverage.pauses_in_loops:,} in loops."
    if gaps := report.coverage.gaps(report.capabilities):
        more = f"; and {len(gaps) - _MAX_GAPS} more" if len(gaps) > _MAX_GAPS else ""
        yield f"Not reached: {inline('; '.join(gaps[:_MAX_GAPS]))}{more}."
    for note in report.capabilities.notes:
        yield f"Note: {inline(note)}"


def inline(text: str) -> str:
    return gfm.inline(_clipped(text))


def fenced(text: str) -> str:
    return gfm.fenced(_clipped(text))


def _clipped(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…"
