"""Audits with answers that Hypothesis draws, and shrinks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from hypothesis import HealthCheck, Phase, find, settings, strategies
from hypothesis.errors import Flaky, NoSuchExample

from loopcheck.audit.report import AuditReport
from loopcheck.text import counted

_MAX_ANSWERS = 6
_MAX_SHRINKS = 15


def audit_drawn(audit: Callable[[Sequence[Any]], AuditReport], answer: Any, examples: int) -> AuditReport:
    """The simplest failure; or else the longest pass, since some answers may rightly never end the run."""
    reports: dict[str, AuditReport] = {}
    failures: list[AuditReport] = []

    def fails(answers: list[Any]) -> bool:
        if repr(answers) not in reports:
            if failures and len(reports) >= examples + _MAX_SHRINKS:
                return False
            report = reports[repr(answers)] = audit(answers)
            if report.findings:
                failures.append(report)
        return bool(reports[repr(answers)].findings)

    chosen = settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    with suppress(NoSuchExample, Flaky):
        return reports[repr(find(strategies.lists(answer, min_size=1, max_size=_MAX_ANSWERS), fails, settings=chosen))]
    if failures:
        return failures[-1]
    best = max(reports.values(), key=lambda report: (report.verdict == "pass", report.pauses))
    unjudged = [report.shortfall for report in reports.values() if report.shortfall]
    why = f"; {len(unjudged)} could not be judged, as when {unjudged[0]}" if unjudged else ""
    best.remarks.append(f"Tried {counted(len(reports), 'list')} of answers{why}.")
    return best
