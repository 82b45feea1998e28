"""Audits with answers that Hypothesis draws, and shrinks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from hypothesis import HealthCheck, Phase, find, settings, strategies
from hypothesis.errors import NoSuchExample

from loopcheck.audit.report import AuditReport
from loopcheck.text import counted

_MAX_ANSWERS = 6
_MAX_SHRINKS = 15


def audit_drawn(audit: Callable[[Sequence[Any]], AuditReport], answer: Any, examples: int) -> AuditReport:
    """The simplest failure; or else the longest pass, since some answers may rightly never end the run."""
    tried: list[tuple[list[Any], AuditReport]] = []

    def report_for(answers: list[Any]) -> AuditReport | None:
        """A run takes only the answers that it asks for, so lists that begin alike need one audit."""
        for earlier, report in tried:
            if _first(report.pauses, earlier) == _first(report.pauses, answers):
                return report
        if len(tried) < examples + _MAX_SHRINKS:
            tried.append((answers, audit(answers)))
            return tried[-1][1]
        return None

    def fails(answers: list[Any]) -> bool:
        return bool((report := report_for(answers)) and report.findings)

    chosen = settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    with suppress(NoSuchExample):
        simplest = find(strategies.lists(answer, min_size=1, max_size=_MAX_ANSWERS), fails, settings=chosen)
        if failure := report_for(simplest):
            return failure
    reports = [report for _, report in tried]
    best = max(reports, key=lambda report: (bool(report.findings), report.verdict == "pass", report.pauses))
    unjudged = [report.shortfall for report in reports if report.shortfall]
    why = f"; {len(unjudged)} could not be judged, as when {unjudged[0]}" if unjudged else ""
    best.remarks.append(f"Tried {counted(len(reports), 'list')} of answers{why}.")
    return best


def _first(number: int, answers: list[Any]) -> list[str]:
    return [repr(answers[min(position, len(answers) - 1)]) for position in range(number)]
