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
    MaxMemory,
    ResumeWith,
    Timeout,
    Url,
    Workers,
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
    max_memory: MaxMemory = None,
    workers: Workers = None,
) -> None:
    """Run one saved case. Exits with 1 if it still fails."""
    from loopcheck.campaign import replay as replaying
    from loopcheck.campaign.engines import Engine
    from loopcheck.campaign.report import NO_ENGINE_NAMED
    from loopcheck.reporting import narrative
    from loopcheck.reporting.terminal import Terminal
    from loopcheck_strategies.casefile import load_case

    case = load_case(case_file)
    given = {"resume_with": resume_with, "timeout": timeout, "max_memory": max_memory, "workers": workers}
    settings, _ = settings_from(engine, faults, command, url, invariants=invariants or None, **given)
    build, examination, finding = replaying.replay(settings, case)
    terminal = Terminal()
    terminal.say(f"loopcheck: {build.name} {build.version}", "bold")
    if finding:
        terminal.show_finding(finding, "", None)
        terminal.say("\nFAIL", "bold red")
        raise Exit(1)
    terminal.say(f"\n{narrative.transcript(examination)}\n")
    if settings.engine == Engine():
        terminal.say(NO_ENGINE_NAMED, "yellow")
    terminal.say("PASS", "bold green")


def export(
    case_file: CaseFile,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here instead of to standard output.")] = None,
    engine: EngineName = None,
    faults: Faults = None,
    command: Command = None,
    url: Url = None,
    timeout: Timeout = None,
) -> None:
    """Write a reproduction of a saved case that runs without loopcheck, and check that it fails."""
    from loopcheck.errors import UsageError
    from loopcheck.files import write_atomically
    from loopcheck.reporting.scripts import script_for_case
    from loopcheck.text import printable
    from loopcheck_strategies.casefile import load_case

    case = load_case(case_file)
    if out and out.exists() and out.samefile(case_file):
        raise UsageError(f"{out} is the case itself: name another file")
    settings, _ = settings_from(engine, faults, command, url, timeout=timeout)
    script = script_for_case(settings, case)
    if script.warning:
        print(f"loopcheck: {printable(script.warning)}", file=sys.stderr)
    if out:
        write_atomically(out, script.text)
    else:
        sys.stdout.buffer.write(script.text.encode(errors="backslashreplace"))
