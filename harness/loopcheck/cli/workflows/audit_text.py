"""The audit of a FastGPT file in the terminal."""

from loopcheck.audit.fastgpt import WorkflowAudit, guessed_code, wording
from loopcheck.audit.fastgpt.names import Names
from loopcheck.cli.workflows.screen import show, show_caveats
from loopcheck.redaction import redacted
from loopcheck.text import counted


def show_audit(audit: WorkflowAudit) -> None:
    file, report, coverage = audit.file, audit.report, audit.search.coverage
    if file.program.can_pause:
        show_caveats(file.program, Names(file.program))
    for divergence in audit.search.findings:
        show(wording.title(file, divergence), "red", bold=True)
        lines = wording.account(file, divergence, with_ways_round=not guessed_code(divergence))
        show(redacted("\n".join(line and f"  {line}" for line in lines)) + "\n")
    for remark in report.remarks:
        show(remark, "yellow")
    if report.findings:
        defects = ", ".join(finding.kind for finding in report.findings)
        show(f"AFFECTED: FastGPT 4.16 changes this workflow's result ({defects}).", "red", bold=True)
    elif report.shortfall:
        show(f"INCONCLUSIVE: {report.shortfall}.", "yellow", bold=True)
    elif not file.program.can_pause:
        show(f"{file.path} never pauses: it has no form or select, so no resume defect can affect it.", "green")
    else:
        extent = "all conversations" if coverage.complete else "a sample of the conversations"
        show(f"No difference found in {extent} of the generated answers.", "green", bold=True)
        show(f"Tried {counted(coverage.requests, 'message')}, up to {coverage.longest:,} in one conversation.")
