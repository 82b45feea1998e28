"""An audit's report in the terminal and in the four files that a campaign writes too."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from loopcheck.audit.report import AuditReport, Trial
from loopcheck.redaction import redacted
from loopcheck.reporting.folder import OutputFolder
from loopcheck.reporting.gate import Result
from loopcheck.reporting.junit import junit_document
from loopcheck.reporting.markdown import fenced, inline
from loopcheck.reporting.terminal import STYLES, Terminal


@contextmanager
def reports_in(out: Path | str | None) -> Iterator[Callable[[AuditReport], None]]:
    """Takes the folder first, so that an audit that cannot start leaves no earlier pass there."""
    if out is None:
        yield lambda report: None
        return
    with closing(OutputFolder(Path(out))) as folder:
        yield lambda report: folder.write_files(_render(report))


def show_report(report: AuditReport) -> None:
    terminal = Terminal()
    for number, finding in enumerate(report.findings, 1):
        terminal.say(f"{number}. {finding.title}", "bold red")
        terminal.say(f"{finding.story}\n")
    for trial in report.trials:
        terminal.say(f"  {trial.name:<22}{trial.status:<15}{trial.reason}".rstrip(), STYLES[trial.status])
    terminal.say()
    for remark in report.remarks:
        terminal.say(redacted(remark), "yellow")
    terminal.say(redacted(report.summary), f"bold {STYLES[report.verdict]}")


def _render(report: AuditReport) -> dict[str, str]:
    from loopcheck.reporting.html import render_page  # Jinja is slow to load

    document = _redacted(
        {
            "format": 1,
            "loopcheck": version("loopcheck"),
            "verdict": report.verdict,
            "shortfall": report.shortfall,
            "audit": report.subject,
            "engine": {"name": report.engine, "version": report.version},
            "pauses": report.pauses,
            "seconds": round(report.seconds, 2),
            "trials": {trial.name: {"status": trial.status, "reason": trial.reason} for trial in report.trials},
            "findings": [asdict(finding) for finding in report.findings],
            "remarks": report.remarks,
        }
    )
    results = [_result(report, trial) for trial in report.trials]
    if report.verdict == "inconclusive" and all(result.outcome != "inconclusive" for result in results):
        results.append(Result("audit", "inconclusive", document["shortfall"]))
    facts = {"verdict": report.verdict, "version": report.version}
    name = f"loopcheck.audit.{document['audit']}"
    return {
        "report.json": json.dumps(document, indent=2) + "\n",
        "report.html": render_page("audit.html.jinja", report=document, summary=redacted(report.summary)),
        "junit.xml": junit_document(name, {"trials": results}, facts, report.seconds, document["remarks"]),
        "summary.md": "\n\n".join(_markdown(report)) + "\n",
    }


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    return redacted(value) if isinstance(value, str) else value


def _result(report: AuditReport, trial: Trial) -> Result:
    if trial.status == "fail":
        findings = [finding for finding in report.findings if trial.name in finding.trials]
        stories = "\n\n".join(finding.story for finding in findings)
        return Result(trial.name, "fail", "; ".join(finding.title for finding in findings), stories)
    if trial.status == "inconclusive":
        return Result(trial.name, "inconclusive", redacted(report.shortfall or trial.reason))
    return Result(trial.name, "pass" if trial.status == "pass" else "skip", trial.reason)


def _markdown(report: AuditReport) -> Iterator[str]:
    yield f"## loopcheck audit: {report.verdict} on {inline(redacted(report.subject))}"
    yield from (inline(redacted(text)) for text in (report.summary, *report.remarks))
    rows = [f"| {trial.name} | {trial.status} | {inline(trial.reason)} |" for trial in report.trials]
    yield "\n".join(["| Trial | Status | Why |", "| --- | --- | --- |", *rows])
    for number, finding in enumerate(report.findings, 1):
        yield f"### {number}. {inline(redacted(finding.title))}"
        yield fenced(finding.story)
