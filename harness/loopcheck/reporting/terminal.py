"""What a person sees in the terminal. All text goes through `Text`, so none is read as markup."""

import time
from pathlib import Path
from typing import Final

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from loopcheck.campaign.events import Event, Found, Progressed, Shrinking, Started
from loopcheck.campaign.report import Report
from loopcheck.diagnosis.finding import Finding
from loopcheck.reporting import narrative
from loopcheck.reporting.json_report import case_path
from loopcheck.text import counted, printable

_STYLES: Final = {"pass": "green", "fail": "red", "known": "yellow", "inconclusive": "yellow", "not applicable": "dim"}
_MAX_GAPS: Final = 6
_MAX_VARIANTS: Final = 4


class Terminal:
    def __init__(self) -> None:
        self._console = Console(soft_wrap=True, highlight=False)
        stderr = Console(stderr=True)
        columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
        self._progress = Progress(
            *columns, console=stderr, transient=True, disable=not stderr.is_terminal, redirect_stdout=False
        )
        self._bar = self._progress.add_task("starting", total=None)
        self._started = time.monotonic()
        self._seconds: float | None = None
        self._cases = self._findings = 0

    def say(self, text: str = "", style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def on_event(self, event: Event) -> None:
        activity = ""
        match event:
            case Started():
                self.say(f"loopcheck: {event.engine} {event.version}, seed {event.seed}", "bold")
                self._seconds = event.seconds if event.cases is None else None
                self._progress.update(self._bar, total=self._seconds or event.cases)
                self._progress.start()
            case Progressed():
                self._cases = event.cases
            case Shrinking():
                activity = f"; shrinking case {event.number:,} ({event.invariant})"
            case Found():
                self._findings += 1
        self._progress.update(
            self._bar,
            completed=time.monotonic() - self._started if self._seconds else self._cases,
            description=f"{counted(self._cases, 'case')}, {counted(self._findings, 'finding')}{activity}",
        )

    def end_progress(self) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def show_finding(self, finding: Finding, label: str, replay_command: str | None) -> None:
        self.say()
        self._console.rule(Text(printable(f"{label}{narrative.title(finding)}"), "bold red"), align="left", style="red")
        self.say(narrative.provenance(finding), "dim")
        self.say()
        body = Text(narrative.bug_report(finding, replay_command))
        body.stylize("bold", 0, len(printable(finding.violation.sentence)))
        body.highlight_regex(r"(?m)^(Workflow|Options|Conversation|Error|Also|Replay)$", "cyan")
        body.highlight_regex(r"(?m)^ +!! .*$", "red")
        self._console.print(body)

    def show_report(self, report: Report, folder: Path) -> None:
        for number, finding in enumerate(report.findings, 1):
            self.show_finding(finding, f"{number}. ", report.replay_command(folder / case_path(finding)))
            self._show_variants("Other cases that look like the same bug", finding.variants, folder)
        rare = [variant for known in report.baseline for variant in known.rare_variants]
        self._show_variants("Taken for rare variants of known bugs", rare, folder)
        self.say()
        for result in report.invariants:
            reason = "" if result.reason == report.shortfall else result.reason
            status = Text(f"{result.status:<15}" if reason else result.status, _STYLES[result.status])
            self._console.print(Text.assemble(f"  {result.name:<22}", status, (printable(reason), "dim")))
        self.say()
        self._show_coverage(report)
        self._show_baseline(report)
        found = counted(len(report.findings), "accepted bug" if report.baseline_updated else "finding")
        summary = f"{found} in {counted(report.cases, 'case')}, {report.seconds:.1f} s"
        why = report.shortfall if report.verdict == "inconclusive" else report.unfinished
        if report.stale and not report.baseline_updated:
            summary += "; the baseline is stale"
        self.say(
            f"{report.verdict.upper()}: {summary}" + (f"; {why}" if why else ""),
            f"bold {_STYLES[report.verdict]}",
        )

    def _show_variants(self, heading: str, variants: list[Finding], folder: Path) -> None:
        if variants:
            self.say(f"\n{heading}", "cyan")
        for variant in variants[:_MAX_VARIANTS]:
            self.say(f"    {variant.violation.sentence}")
            self.say(f"        {folder / case_path(variant)}", "dim")
        if len(variants) > _MAX_VARIANTS:
            self.say(f"    and {len(variants) - _MAX_VARIANTS} more, in {folder / 'cases'}")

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
        if report.baseline_updated:
            removed = sum(bool(one.stale) for one in report.baseline)
            self.say(
                f"Baseline updated: {counted(len(report.findings), 'bug')} added, {counted(removed, 'case')} removed.",
                "yellow",
            )
        elif report.stale:
            for problem in report.stale:
                self.say(f"Stale baseline: {problem}", "red")
            self.say("If that is intended, run again with --update-baseline.")
