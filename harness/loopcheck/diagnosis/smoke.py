"""Tries an adapter on cases that never pause, so that a broken one is not mistaken for a broken engine."""

from dataclasses import replace
from textwrap import indent

from loopcheck.contract.messages import Record
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.errors import AdapterError
from loopcheck.invariants import BUILT_IN
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.corpus import SMOKE
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.pseudocode import pseudocode


class SmokeHang(AdapterError):
    pass


def smoke_test(examiner: Examiner) -> None:
    name = examiner.subject.adapter.name
    for case in SMOKE:
        examination = replace(examiner, invariants=BUILT_IN).examine(Drawn.of(case))
        if examination.violations:
            raise (SmokeHang if examination.evidence.history.stalled else AdapterError)(
                f"the {name} adapter fails on a workflow that never pauses:\n\n"
                f"{indent(pseudocode(case.workflow), '    ')}\n\n{examination.violations[0].sentence}"
            )
    record = examination.evidence.history.records.get(0)
    if not isinstance(record, Record):
        record = Record()
    shown: dict[Feature, bool] = {
        "record": bool(record.entries),
        "partial-record": bool(record.entries),
        "points": any(total.points is not None for total in record.totals),
        "seconds": any(total.seconds is not None for total in record.totals),
        "counters": bool(record.counters),
    }
    for feature, is_shown in shown.items():
        if feature in examiner.capabilities.features and not is_shown:
            raise AdapterError(f"the {name} adapter declares {feature!r}, but its record gives no evidence of that")
