"""Carries a plan out, and keeps only text, which can pass between pytest-xdist's workers."""

import re
import shlex
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from loopcheck.campaign.replay import replay
from loopcheck.campaign.report import Report
from loopcheck.errors import UsageError
from loopcheck.pytest_suite.plan import Plan
from loopcheck.redaction import redacted
from loopcheck.reporting import gate, narrative
from loopcheck.reporting.folder import DEFAULT_FOLDER
from loopcheck.reporting.recording import Recording
from loopcheck.reporting.remarks import remarks
from loopcheck.text import counted, printable
from loopcheck_strategies.case import InvalidCase
from loopcheck_strategies.casefile import load_case


@dataclass
class Outcome:
    summary: str = ""
    results: dict[str, gate.Result] = field(default_factory=dict)
    error: str | None = None


def carry_out(make_plan: Callable[[], Plan]) -> Outcome:
    """An error is an outcome too, so that each of the suite's items does not try again."""
    try:
        plan = make_plan()
        return _replay(plan, plan.replay) if plan.replay else _campaign(plan)
    except (UsageError, InvalidCase) as error:
        return Outcome(error=explain(error))
    except Exception:
        return Outcome(error=printable(f"loopcheck: unexpected error\n{traceback.format_exc()}"))


def explain(error: Exception) -> str:
    """The message, with options spelled as pytest takes them."""
    return printable(
        "loopcheck: "
        + re.sub(r"(?<= )--(?=((update-)?baseline|against|max-memory)\b)", "--loopcheck-", redacted(str(error)))
    )


def _campaign(plan: Plan) -> Outcome:
    folder = plan.out or plan.started_in / DEFAULT_FOLDER
    recording = Recording(plan.settings, plan.out, fallback=folder)
    report = recording.report
    # Only pytest can rebuild an adapter that a test file made, with its arguments and fixtures.
    report.replay_program, report.engine_options = f"pytest {shlex.quote(plan.address)} --loopcheck-replay", ""
    recording.run_until_signalled()
    summary = _summary(plan, report)
    if recording.interrupted:
        raise KeyboardInterrupt(f"{summary}\n    any failing cases are in {folder}")
    results = [
        *gate.invariant_results(report, folder),
        *gate.baseline_results(report),
        gate.capabilities_result(report),
    ]
    return Outcome(summary, {result.name: result for result in results})


def _summary(plan: Plan, report: Report) -> str:
    lines = [
        f"{plan.address}: {report.verdict.upper()} on {report.engine} {report.version}",
        f"{counted(len(report.findings), 'finding')} in {counted(report.cases, 'case')}, seed {report.seed}, "
        f"{counted(report.coverage.pauses, 'pause')} resumed, {report.seconds:.1f} s",
    ]
    if report.shortfall:
        lines.append(report.shortfall)
    lines += remarks(report)
    if report.stale and report.baseline_use == "gate" and report.verdict == "fail":
        lines.append("the baseline is stale: if that is intended, run again with --loopcheck-update-baseline")
    if plan.out:
        lines.append(f"report: {plan.out / 'report.html'}")
    return printable("\n    ".join(lines))


def _replay(plan: Plan, case_file: Path) -> Outcome:
    result = gate.Result(case_file.name, "pass")
    if finding := replay(plan.settings, load_case(case_file)).finding:
        result = gate.Result(case_file.name, "fail", narrative.headline(finding), gate.full_text(finding))
    return Outcome(printable(f"{plan.address}: {result.outcome.upper()} on {case_file.name}"), {result.name: result})
