"""A report as test results, for junit.xml and pytest alike. They are all green exactly when the verdict is a pass."""

from pathlib import Path
from typing import Final, Literal, NamedTuple

from loopcheck.baseline.folder import MANIFEST
from loopcheck.baseline.known import KnownBug
from loopcheck.campaign.report import InvariantResult, Report
from loopcheck.diagnosis.finding import Finding
from loopcheck.reporting import narrative
from loopcheck.reporting.json_report import case_path
from loopcheck.text import printable

CAPABILITIES: Final = "capabilities"
_STALE_ADVICE: Final = "If that is intended, update the baseline."


class Result(NamedTuple):
    """The name is an invariant's, or that of a file in the baseline."""

    name: str
    outcome: Literal["pass", "fail", "inconclusive", "known", "skip"]
    message: str = ""
    details: str = ""
    """The whole story, where the message is only a line of it."""

    @property
    def text(self) -> str:
        return printable(self.details or self.message)


def invariant_results(report: Report, folder: Path) -> list[Result]:
    return [_judge_invariant(report, folder, result) for result in report.invariants]


def baseline_results(report: Report) -> list[Result]:
    return [_judge_saved_case(report, known) for known in report.baseline]


def capabilities_result(report: Report) -> Result:
    name = CAPABILITIES if report.comparison else MANIFEST
    if report.vanished and report.verdict == "fail":
        lost = ", ".join(report.vanished)
        return Result(
            name, "fail", f"the adapter no longer has {lost}" + ("." if report.comparison else f". {_STALE_ADVICE}")
        )
    return Result(name, "pass")


def full_text(finding: Finding, replay_command: str | None = None) -> str:
    parts = (narrative.title(finding), narrative.provenance(finding), "", narrative.bug_report(finding, replay_command))
    return "\n".join(parts)


def _judge_invariant(report: Report, folder: Path, result: InvariantResult) -> Result:
    name, status = result.name, result.status
    if report.verdict == "fail" and (findings := report.findings_of(name)):
        texts = (_with_variants(report, folder, finding) for finding in findings)
        return Result(
            name, "fail", result.reason if len(findings) > 1 else narrative.headline(findings[0]), "\n\n".join(texts)
        )
    if status == "not applicable" and any(one.applies_to(report.capabilities) for one in report.checked):
        return Result(name, "skip", f"not applicable: {result.reason}")
    if report.shortfall:
        return Result(name, "inconclusive", f"inconclusive: {report.shortfall}")
    if status == "known":
        return Result(
            name, "known", f"{result.reason}, now in the baseline" if report.findings_of(name) else result.reason
        )
    return Result(name, "pass") if status == "pass" else Result(name, "skip", f"{status}: {result.reason}")


def _with_variants(report: Report, folder: Path, finding: Finding) -> str:
    lines = [full_text(finding, narrative.command_for(report, folder / case_path(finding)))]
    if finding.variants:
        lines.append("\nOther cases with this symptom")
    for variant in finding.variants:
        command = narrative.command_for(report, folder / case_path(variant))
        lines += (
            f"    {line}" for line in (narrative.title(variant), f"    {narrative.headline(variant)}", f"    {command}")
        )
    return "\n".join(lines)


def _judge_saved_case(report: Report, known: KnownBug) -> Result:
    name = known.saved.path.name
    if known.stale and report.baseline_updated:
        return Result(name, "skip", f"removed from the baseline: it {known.stale}")
    if known.stale and report.verdict == "fail":
        message = f"stale: this case {known.stale}. {_STALE_ADVICE} Its bug was: {known.sentence}"
        return Result(
            name, "fail", message, f"{message}\n\nReplay\n    {narrative.command_for(report, known.saved.path)}"
        )
    if known.finding:
        return Result(name, "known", narrative.headline(known.finding))
    why = report.shortfall or "it is flaky, or its invariant is not selected"
    return Result(name, "skip", f"the bug did not show: {why}")
