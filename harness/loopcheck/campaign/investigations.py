"""Has leads shrunk, unless a finding already covers them.

Leads of one signature take turns in case order, and those of different signatures go side by side. So the findings
do not depend on the number of workers.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Final, TypeAlias

from loopcheck.baseline.against import Doubtful
from loopcheck.baseline.memory import investigate_change
from loopcheck.campaign.events import Event, Shrinking
from loopcheck.campaign.workbench import Workbench
from loopcheck.campaign.workers import Workers, job_for
from loopcheck.diagnosis.finding import Finding, Origin, Pattern
from loopcheck.diagnosis.investigation import Lead, investigate
from loopcheck.invariants import Signature

MAX_SHRUNK_PER_SIGNATURE: Final = 12

_Conclusion: TypeAlias = Finding | Doubtful | None


@dataclass
class _Line:
    """The leads of one signature. The first of `waiting` is with a worker."""

    work: Callable[[Workbench, Lead], _Conclusion]
    limit: int | None
    """Once there are this many findings, further leads are only counted."""
    waiting: deque[Lead] = field(default_factory=deque)
    findings: list[Finding] = field(default_factory=list)
    doubtful: Finding | None = None
    latest: tuple[int, Pattern] | None = None


class Investigations:
    def __init__(
        self, workers: Workers, emit: Callable[[Event], None], found: Callable[[Finding], None], *, shrink_all: bool
    ) -> None:
        self._workers = workers
        self._emit = emit
        self._found = found
        self._limit = None if shrink_all else MAX_SHRUNK_PER_SIGNATURE
        self._lines: dict[tuple[Signature, Origin | None, bool], _Line] = {}

    def follow(self, lead: Lead) -> None:
        # Each step of shrinking a stall costs a timeout, so one is enough.
        limit = self._limit and 1 if lead.examination.evidence.history.stalled else self._limit
        self._enter(lead, lead.base_fails_first, _Line(_investigate, limit))

    def follow_change(self, lead: Lead, known: list[Pattern]) -> None:
        """For a lead that the baseline's rule would waive, but that its memory does not."""
        self._enter(lead, True, _Line(partial(_investigate_change, known), 1))

    def conclude(self, shown_by_the_base: set[Signature]) -> list[Finding]:
        """If the campaign was cut short, the leads that were being shrunk become findings as they are."""
        findings = []
        for line in self._lines.values():
            findings += line.findings
            unsettled = line.waiting[0] if line.waiting else None
            if unsettled and not unsettled.base_fails_first:
                findings.append(unsettled.as_finding())
            elif line.doubtful and line.doubtful.signature not in shown_by_the_base:
                findings.append(line.doubtful)
        return sorted(findings, key=lambda finding: finding.found_at)

    def _enter(self, lead: Lead, apart: bool, new_line: _Line) -> None:
        line = self._lines.setdefault((lead.pattern.signature, lead.origin, apart), new_line)
        if line.latest == (lead.number, lead.pattern) and lead.number:  # both runs of one case may show it
            return
        line.latest = lead.number, lead.pattern
        line.waiting.append(lead)
        if len(line.waiting) == 1:
            self._advance(line)

    def _advance(self, line: _Line) -> None:
        while line.waiting:
            lead = line.waiting[0]
            if covering := next((one for one in line.findings if one.pattern.covers(lead.pattern)), None):
                covering.failing_cases += 1
            elif len(line.findings) == line.limit:
                line.findings[0].failing_cases += 1
            elif not (lead.base_fails_first and line.doubtful):
                self._emit(Shrinking(lead.number, lead.violation.invariant))
                self._workers.submit(job_for(line.work, lead, lead.number), partial(self._finish, line))
                return
            line.waiting.popleft()

    def _finish(self, line: _Line, conclusion: _Conclusion) -> None:
        line.waiting.popleft()
        match conclusion:
            case Finding():
                line.findings.append(conclusion)
                self._found(conclusion)
            case Doubtful():
                line.doubtful = line.doubtful or conclusion.finding
        self._advance(line)


def _investigate(bench: Workbench, lead: Lead) -> _Conclusion:
    if comparison := bench.base or bench.switch:
        return comparison.investigate(bench.examiner, lead)
    return investigate(bench.examiner, lead)


def _investigate_change(known: list[Pattern], bench: Workbench, lead: Lead) -> _Conclusion:
    return investigate_change(bench.examiner, lead, known)
