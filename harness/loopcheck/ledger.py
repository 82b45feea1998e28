"""Shrinks each pair of signature and trigger once. Fed in case order, it gives the same however the cases ran."""

from collections.abc import Callable
from dataclasses import replace

from loopcheck.events import Event, Found, Shrinking
from loopcheck.examiner import Examination, Examiner
from loopcheck.finding import Finding, investigate
from loopcheck.invariants import Violation
from loopcheck.known import first_covering


class Ledger:
    def __init__(self, examiner: Examiner, emit: Callable[[Event], None], should_stop: Callable[[], bool]) -> None:
        self.findings: list[Finding] = []
        self._examiner = examiner
        self._emit = emit
        self._should_stop = should_stop

    def consider(self, number: int, examination: Examination, violation: Violation, traits: frozenset[str]) -> None:
        covering = first_covering((finding.bug for finding in self.findings), violation, traits)
        if covering is not None:
            self.findings[covering].failing_cases += 1
            return
        self._emit(Shrinking(number, violation.invariant))
        self.add(investigate(self._examiner, examination, violation, number, self._should_stop))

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
