"""The `audit` command."""

from typer import Exit

from loopcheck.cli.play import Variables, WorkflowPath


def audit(workflow: WorkflowPath, variables: Variables = None) -> None:
    """Would FastGPT 4.16's resume defects change this workflow's result? Exits with 1 if so."""
    from loopcheck.cli.workflows import audit_text
    from loopcheck.cli.workflows.file import read_workflow
    from loopcheck_engine import audit as auditing

    file = read_workflow(workflow)
    given = file.parse_variables(variables or [])
    if not file.program.can_pause:
        audit_text.show_no_pause(file)
        return
    result = auditing.audit(file.program, file.opening_fields, given)
    audit_text.show_audit(file, result)
    if result.findings:
        raise Exit(1)
