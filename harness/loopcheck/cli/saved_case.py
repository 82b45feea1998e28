"""`loopcheck replay` and `loopcheck export`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from loopcheck.cli.options import (
    CaseFile,
    Command,
    EngineName,
    Faults,
    Invariants,
    ResumeWith,
    Timeout,
    Url,
    settings_from,
)


def replay(
    case_file: CaseFile,
    invariants: Invariants = None,
    engine: EngineName = None,
    faults: Faults = None,
    command: Command = None,
    url: Url = None,
    resume_with: ResumeWith = None,
    timeout: Timeout = None,
) -> None:
    """Run one saved case. Exits with 1 if it still fails."""
    from loopcheck.api import examine_given, examiner_for
    from loopcheck.diagnosis.finding import Finding, classify
    from loopcheck.reporting import narrative
    from loopcheck.reporting.terminal import Terminal
    from loopcheck_strategies.casefile import load_case

    case = load_case(case_file)
    settings, _ = settings_from(
        engine, faults, command, url, invariants=invariants or None, resume_with=resume_with, timeout=timeout
    )
    terminal = Terminal()
    with examiner_for(settings) as examiner:
        terminal.say(f"loopcheck: {examiner.subject.adapter.name} {examiner.subject.adapter.version}", "bold")
        examination = examine_given(examiner, case)
        if not examination.violations:
            terminal.say(f"\n{narrative.transcript(examination)}\n")
            terminal.say("PASS", "bold green")
            return
        violation = examination.violations[0]
        kind = classify(examiner, examination, violation.signature)
    terminal.show_finding(Finding.unshrunk(examination, violation, 0, kind), "", None)
    terminal.say("\nFAIL", "bold red")
    raise Exit(1)


def export(
    case_file: CaseFile,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here instead of to standard output.")] = None,
    engine: EngineName = None,
    faults: Faults = None,
    command: Command = None,
    url: Url = None,
    timeout: Timeout = None,
) -> None:
    """Write a reproduction of a saved case that runs without loopcheck."""
    from loopcheck.api import examine_given, examiner_for
    from loopcheck.errors import UsageError
    from loopcheck.files import write_atomically
    from loopcheck.reporting.export import export_examined
    from loopcheck_strategies.casefile import load_case

    case = load_case(case_file)
    if out and out.exists() and out.samefile(case_file):
        raise UsageError(f"{out} is the case itself: name another file")
    settings, _ = settings_from(engine, faults, command, url, timeout=timeout)
    with examiner_for(settings) as examiner:
        text = export_examined(examine_given(examiner, case), examiner.subject.adapter).text
    if out:
        write_atomically(out, text)
    else:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
