"""Shrinks each pair of signature and trigger once. Fed in case order, it gives the same however the cases ran."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace

from loopcheck.baseline.known import first_covering
from loopcheck.campaign.batch import Suspect
from loopcheck.campaign.events import Event, Found, Shrinking
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.diagnosis.finding import Finding, investigate
from loopcheck.invariants import Violation


@dataclass
class _Lead:
    suspect: Suspect
    violation: Violation
    shrinking: "Future[Finding] | None" = None


class Ledger:
    """With `threads`, leads are shrunk ahead of their turn, so that an idling engine's waits overlap."""

    def __init__(self, examiner: Examiner, emit: Callable[[Event], None], threads: Executor | None) -> None:
        self.findings: list[Finding] = []
        self._examiner = examiner
        self._emit = emit
        self._threads = threads
        self._waiting: deque[_Lead] = deque()

    def consider(self, suspects: list[Suspect]) -> None:
        self._waiting += [_Lead(suspect, violation) for suspect in suspects for violation in suspect.violations]
        self.settle(wait=self._threads is None)

    def settle(self, *, wait: bool = True) -> None:
        """Enter the waiting leads in order: all of them, or up to the first that is still being shrunk."""
        while self._waiting:
            lead = self._waiting[0]
            if known := self._covering(lead):
                known.failing_cases += 1
            elif self._threads is None:
                self._emit(Shrinking(lead.suspect.number, lead.violation.invariant))
                self.add(self._investigate(lead))
            else:
                self._shrink_ahead(self._threads)
                assert lead.shrinking is not None
                if not (wait or lead.shrinking.done()):
                    return
                self.add(lead.shrinking.result())
            self._waiting.popleft()

    def _covering(self, lead: _Lead) -> Finding | None:
        index = first_covering((finding.bug for finding in self.findings), lead.violation, lead.suspect.traits)
        return None if index is None else self.findings[index]

    def _investigate(self, lead: _Lead) -> Finding:
        return investigate(self._examiner, lead.suspect.examination, lead.violation, lead.suspect.number)

    def _shrink_ahead(self, threads: Executor) -> None:
        """Only the first open lead of each signature, since its finding is likely to cover the later ones."""
        firsts = {lead.violation.signature: lead for lead in reversed(self._waiting) if not self._covering(lead)}
        for lead in sorted(firsts.values(), key=lambda first: first.suspect.number):
            if lead.shrinking is None:
                self._emit(Shrinking(lead.suspect.number, lead.violation.invariant))
                lead.shrinking = threads.submit(self._investigate, lead)

    def add(self, new: Finding) -> None:
        for old in self.findings:
            if old.bug.resembles(new.bug, new.signature) or (
                new.violation.is_blemish and old.signature == new.signature
            ):
                _merge(old, new)
                return
        self.findings.append(new)
        self._emit(Found(new))


def _merge(old: Finding, new: Finding) -> None:
    old.bug = old.bug.widened(new.bug)
    old.failing_cases += 1
    if new.steps < old.steps and new.signature == old.signature:
        old.variants.append(replace(old, variants=[]))
        old.examination, old.violation, old.kind = new.examination, new.violation, new.kind
    elif new.file_name() not in [member.file_name() for member in (old, *old.variants)]:
        old.variants.append(new)
