"""Hands an examined case to its adapter for export."""

from loopcheck.contract.adapter import RECORD_FEATURES, Adapter, Export
from loopcheck.contract.reproduction import Reproduction
from loopcheck.diagnosis.examiner import Examination
from loopcheck.invariants.accounts import due_record
from loopcheck.reporting import narrative
from loopcheck.text import printable


def export_examined(examination: Examination, adapter: Adapter) -> Export:
    case, evidence = examination.drawn.case, examination.evidence
    violation = examination.violations[0] if examination.violations else None
    verdict = f"{violation.invariant}: {violation.sentence}" if violation else "This case passed."
    keeps_record = not adapter.capabilities.features.isdisjoint(RECORD_FEATURES)
    reproduction = Reproduction(
        case.workflow,
        adapter.capabilities.with_defaults(case.script.options),
        [turn.request for turn in evidence.history.turns],
        evidence.expected,
        {run: due_record(evidence, run) for run in range(len(evidence.expected)) if keeps_record},
        violation.turn if violation else None,
        printable(f"{adapter.name} {adapter.version}\n{verdict}\n\n{narrative.transcript(examination, violation)}"),
    )
    return adapter.export(reproduction)
