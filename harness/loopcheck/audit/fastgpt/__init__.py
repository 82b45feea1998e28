"""The audit of a FastGPT file. The search is the reference engine's, and this is its verdict."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopcheck.audit.fastgpt import wording
from loopcheck.audit.fastgpt.file import WorkflowFile, read_workflow
from loopcheck.audit.fastgpt.names import Names, stand_ins
from loopcheck.audit.report import AuditReport, Trial
from loopcheck_engine import Node
from loopcheck_engine.audit import Audit, Divergence, Explored, audit
from loopcheck_engine.program import ASK_KINDS, CALL_KINDS


@dataclass(frozen=True)
class WorkflowAudit:
    file: WorkflowFile
    search: Audit
    report: AuditReport


def audit_workflow(path: Path, variables: Sequence[str] = (), outputs: Sequence[str] = ()) -> WorkflowAudit:
    started, file = time.monotonic(), read_workflow(path)
    given, names = file.parse_variables(variables), Names(file.program)
    file.set_outputs(outputs)
    search = audit(file.program, file.opening_fields, given) if file.program.can_pause else Audit([], Explored())
    report = AuditReport(str(path), "FastGPT", "4.16", pauses=len(search.coverage.asks))
    report.findings = [wording.finding(file, one) for one in search.findings if not guessed_code(one)]
    report.remarks = list(_blind_spots(file, search.coverage, names))
    unreached = [node for node in file.program.nodes() if node.kind in ASK_KINDS and node not in search.coverage.asks]
    if guessed := [node for one in search.findings for node in guessed_code(one)]:
        report.shortfall = f"the difference rests on a guess at what the code of {_listed(guessed, names)} returns"
    elif unreached and file.program.can_pause and not report.findings:
        report.shortfall = (
            "No conversation reached these asks (--var sets a variable, and --output a stand-in's output, that they "
            f"may depend on): {_listed(unreached, names)}"
        )
    report.trials = [Trial(wording.TRIAL, report.verdict)]
    report.seconds = time.monotonic() - started
    return WorkflowAudit(file, search, report)


def guessed_code(finding: Divergence) -> list[Node]:
    """A service may give any value of its type, but code gives only what it computes, and it is never run here."""
    return [node for node, _ in wording.guesses(finding) if node.kind == "code"]


def _blind_spots(file: WorkflowFile, coverage: Explored, names: Names) -> Iterator[str]:
    asks = [
        node for node, ask in coverage.asks.items() if any(step.kind == "parallelRunInteractive" for step in ask.via)
    ]
    if asks:
        listed = _listed(asks, names)
        yield f"FastGPT cannot pause inside a parallelRun, and fails the item that reaches these asks: {listed}."
    if absent := [node for node in stand_ins(file.program) if node.kind in CALL_KINDS]:
        yield f"Not audited, because the file does not hold the apps that they call: {_listed(absent, names)}."


def _listed(nodes: Sequence[Node], names: Names) -> str:
    return ", ".join(dict.fromkeys(names.of(node.id) for node in nodes))
