"""A report as test results, for junit.xml and pytest alike. They are all green exactly when the verdict is a pass."""

from pathlib import Path
from typing import Final, Literal, NamedTuple

from loopcheck.baseline.folder import MANIFEST
from loopcheck.campaign.report import InvariantResult, Replayed, Report
from loopcheck.diagnosis.finding import Finding
from loopcheck.reporting import narrative
from loopcheck.reporting.json_report import case_path
from loopcheck.text import printable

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
    if report.vanished and not report.baseline_updated:
        lost = ", ".join(report.vanished)
        return Result(MANIFEST, "fail", f"stale: the adapter no longer has {lost}. {_STALE_ADVICE}")
    return Result(MANIFEST, "pass")


def headline(finding: Finding) -> str:
    return finding.violation.sentence.partition("\n")[0]


def full_text(finding: Finding, replay_command: str | None = None) -> str:
    parts = (narrative.title(finding), narrative.provenance(finding), "", narrative.bug_report(finding, replay_command))
    return "\n".join(parts)


def _judge_invariant(report: Report, folder: Path, result: InvariantResult) -> Result:
    name, status = result.name, result.status
    if not report.baseline_updated and (findings := report.findings_of(name) or _unclaimed(report)):
        texts = (_with_variants(report, folder, finding, name) for finding in findings)
        return Result(name, "fail", result.reason if len(findings) > 1 else headline(findings[0]), "\n\n".join(texts))
    if status == "not applicable" and any(one.applies_to(report.capabilities) for one in report.checked):
        return Result(name, "skip", f"not applicable: {result.reason}")
    if report.shortfall:
        return Result(name, "inconclusive", f"inconclusive: {report.shortfall}")
    if status == "known":
        return Result(
            name, "known", f"{result.reason}, now in the baseline" if report.findings_of(name) else result.reason
        )
    return Result(name, "pass") if status == "pass" else Result(name, "skip", f"{status}: {result.reason}")


def _with_variants(report: Report, folder: Path, finding: Finding, invariant: str) -> str:
    """Names the variants that break this invariant, since the bug's simplest case may break another."""
    lines = [full_text(finding, report.replay_command(folder / case_path(finding)))]
    others = [
        f"    {cause.sentence}\n        {report.replay_command(folder / case_path(variant))}"
        for variant in finding.variants
        for cause in variant.examination.causes
        if cause.invariant == invariant
    ]
    if others:
        lines += ("\nOther cases that look like the same bug", *others)
    return "\n".join(lines)


def _unclaimed(report: Report) -> list[Finding]:
    """A case that kills its worker is a finding whichever invariants are selected."""
    claimed = {id(finding) for invariant in report.checked for finding in report.findings_of(invariant.name)}
    return [finding for finding in report.findings if id(finding) not in claimed]


def _judge_saved_case(report: Report, known: Replayed) -> Result:
    name = known.path.name
    if known.stale and report.baseline_updated:
        return Result(name, "skip", f"removed from the baseline: it {known.stale}")
    if known.stale:
        message = f"stale: this case {known.stale}. {_STALE_ADVICE}"
        return Result(name, "fail", message, f"{message}\n\nReplay\n    {report.replay_command(known.path)}")
    if known.finding:
        return Result(name, "known", headline(known.finding))
    why = report.unfinished or "it is flaky, or its invariant is not selected"
    return Result(name, "skip", f"the bug did not show: {why}")
