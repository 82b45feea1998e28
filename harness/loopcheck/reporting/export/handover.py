"""Hands an examined case to its adapter for export."""

from loopcheck.contract.adapter import RECORD_FEATURES, Adapter, Export
from loopcheck.contract.claims import Shows
from loopcheck.contract.conversation import Restore
from loopcheck.contract.reproduction import Reproduction
from loopcheck.diagnosis.examiner import Examination
from loopcheck.invariants import Violation
from loopcheck.invariants.accounts import due_record
from loopcheck.reporting import narrative
from loopcheck.reporting.export.claim import claim_for
from loopcheck.reporting.export.transcript import Transcript, up_to
from loopcheck.text import printable


def reproduction_of(examination: Examination, adapter: Adapter, violation: Violation | None = None) -> Reproduction:
    """The reproduction of one of the case's violations, by default the first."""
    case, evidence = examination.drawn.case, examination.evidence
    violation = violation or next(iter(examination.violations), None)
    verdict = f"{violation.invariant}: {violation.sentence}" if violation else "This case passed."
    keeps_record = not adapter.capabilities.features.isdisjoint(RECORD_FEATURES)
    diverges_at = violation.turn if violation else None
    transcript = Transcript(up_to(evidence.history.turns, diverges_at))
    claim = claim_for(violation, evidence, transcript)
    return Reproduction(
        case.workflow,
        adapter.capabilities.with_defaults(case.script.options),
        [turn.request for turn in evidence.history.turns],
        evidence.expected,
        {run: due_record(evidence, run) for run in range(len(evidence.expected)) if keeps_record},
        diverges_at,
        printable(f"{adapter.name} {adapter.version}\n{verdict}\n\n{narrative.transcript(examination, violation)}"),
        [*transcript.actions, *([Restore()] if isinstance(claim, Shows) and claim.restored else [])],
        claim,
        printable(violation.sentence if violation else verdict),
    )


def export_examined(examination: Examination, adapter: Adapter, violation: Violation | None = None) -> Export:
    return adapter.export(reproduction_of(examination, adapter, violation))
