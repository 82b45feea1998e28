"""What a person sees in the terminal. All text goes through `Text`, so none is read as markup."""

from pathlib import Path
from typing import Final

from rich.console import Console
from rich.text import Text

from loopcheck.campaign.report import Report
from loopcheck.diagnosis.finding import Finding
from loopcheck.reporting import narrative
from loopcheck.reporting.json_report import case_path
from loopcheck.reporting.remarks import remarks
from loopcheck.text import counted, printable

STYLES: Final = {"pass": "green", "fail": "red", "known": "yellow", "inconclusive": "yellow", "not applicable": "dim"}
_MAX_GAPS: Final = 6
_MAX_KNOWN: Final = 10


class Terminal:
    def __init__(self) -> None:
        self._console = Console(soft_wrap=True, highlight=False)
        self.is_interactive = self._console.is_terminal

    def say(self, text: str = "", style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def show_finding(self, finding: Finding, label: str, replay_command: str | None) -> None:
        self.say()
        self._console.rule(style="red")
        self.say(f"{label}{narrative.title(finding)}", "bold red")
        self.say(narrative.provenance(finding), "dim")
        self.say()
        body = Text(narrative.bug_report(finding, replay_command))
        body.stylize("bold", 0, len(printable(finding.violation.sentence)))
        body.highlight_regex(r"(?m)^(Workflow|Options|Conversation|Error|Also|Hint|Replay)$", "cyan")
        body.highlight_regex(r"(?m)^ +!! .*$", "red")
        self._console.print(body)

    def show_report(self, report: Report, folder: Path) -> None:
        for number, finding in enumerate(report.findings, 1):
            self.show_finding(finding, f"{number}. ", narrative.command_for(report, folder / case_path(finding)))
            self._show_variants(finding.variants, folder)
        self.say()
        for result in report.invariants:
            reason = "" if result.reason == report.shortfall else result.reason
            status = Text(f"{result.status:<15}" if reason else result.status, STYLES[result.status])
            self._console.print(Text.assemble(f"  {result.name:<22}", status, (printable(reason), "dim")))
        self.say()
        self._show_coverage(report)
        self._show_baseline(report)
        for remark in remarks(report):
            self.say(remark, "yellow")
        found = counted(len(report.findings), "accepted finding" if report.baseline_updated else "finding")
        summary = f"{found} in {counted(report.cases, 'case')}, {report.seconds:.1f} s"
        why = report.shortfall if report.verdict == "inconclusive" else report.unfinished
        if report.stale and report.verdict == "fail":
            summary += "; capabilities were lost" if report.comparison else "; the baseline is stale"
        self.say(
            f"{report.verdict.upper()}: {summary}" + (f"; {why}" if why else ""),
            f"bold {STYLES[report.verdict]}",
        )

    def _show_variants(self, variants: list[Finding], folder: Path) -> None:
        if variants:
            self.say("\nOther cases with this symptom", "cyan")
        for variant in variants:
            self.say(f"    {narrative.title(variant)}")
            self.say(
                f"        {narrative.headline(variant)}\n        {narrative.from_here(folder / case_path(variant))}",
                "dim",
            )

    def _show_coverage(self, report: Report) -> None:
        coverage = report.coverage
        cut_short = coverage.events["cut_short"]
        left_out = f" Left out: {counted(cut_short, 'case')} that a bug cut short." if cut_short else ""
        self.say(
            f"Coverage: {counted(coverage.pauses, 'pause')} resumed, {coverage.pauses_in_loops:,} in loops.{left_out}"
        )
        if gaps := coverage.gaps(report.capabilities):
            more = f"; and {len(gaps) - _MAX_GAPS} more" if len(gaps) > _MAX_GAPS else ""
            self.say(f"Not reached: {'; '.join(gaps[:_MAX_GAPS])}{more}.", "dim")
        for note in report.capabilities.notes:
            self.say(f"Note: {note}", "dim")

    def _show_baseline(self, report: Report) -> None:
        if known := [one for one in report.baseline if not one.stale]:
            waived = counted(sum(one.waived for one in known), "violation")
            self.say(f"Baseline: {counted(len(known), 'known case')}, {waived} waived.", "yellow")
            for one in sorted(known, key=lambda one: -one.waived)[:_MAX_KNOWN]:
                self.say(f"    {one.waived:>4} waived: {one.sentence}", "dim")
            if len(known) > _MAX_KNOWN:
                self.say(f"    and {len(known) - _MAX_KNOWN} more", "dim")
        if report.stale and report.verdict == "fail":
            for one in report.baseline:
                if one.stale:
                    self.say(f"Stale baseline: {one.saved.path.name} {one.stale}. Its bug was: {one.sentence}", "red")
            for ability in report.vanished:
                self.say(f"The adapter no longer has: {ability}", "red")
            if not report.comparison:
                self.say("If that is intended, run again with --update-baseline.")
