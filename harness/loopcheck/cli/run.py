"""`loopcheck run`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from loopcheck.cli.options import (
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


def run(
    cases: Annotated[int | None, Option(metavar="N", help="How many cases to run (default 500).")] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="Stop after this long. Alone, it lifts the count.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Another seed gives other cases (default 0).")] = None,
    workers: Workers = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run cases on this Dask cluster.")] = None,
    baseline: Annotated[Path | None, Option(metavar="DIR", help="Known bugs, which do not fail the run.")] = None,
    update_baseline: Annotated[bool, Option("--update-baseline", help="Accept today's bugs as known.")] = False,
    against: Annotated[
        str | None, Option(metavar="COMMAND", help="The base build, as for --exec. Only what it does better fails.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write reports and failing cases here.")] = None,
    strategy: Annotated[
        str | None, Option(metavar="NAME", help="default, small, large, sequential, concurrent, or module:attr.")
    ] = None,
    max_steps: Annotated[int | None, Option(metavar="N", help="The largest workflow (usually 20).")] = None,
    invariants: Invariants = None,
    corpus: Annotated[bool | None, Option("--corpus/--no-corpus", help="Start with the classic cases.")] = None,
    engine: EngineName = None,
    faults: Faults = None,
    command: Command = None,
    url: Url = None,
    resume_with: ResumeWith = None,
    timeout: Timeout = None,
    max_memory: MaxMemory = None,
) -> None:
    """Run random workflows with pauses on an engine, and shrink what fails."""
    from loopcheck.campaign.config import load_config
    from loopcheck.reporting.folder import DEFAULT_FOLDER, withdraw_reports
    from loopcheck.reporting.progress import ProgressDisplay
    from loopcheck.reporting.recording import Recording
    from loopcheck.reporting.terminal import Terminal

    if folder := out or load_config(Path.cwd()).get("out"):
        withdraw_reports(folder)  # before the settings, which may be refused
    settings, out = settings_from(
        engine,
        faults,
        command,
        url,
        cases=cases,
        seconds=seconds,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        baseline=baseline,
        update_baseline=update_baseline,
        out=out,
        strategy=strategy,
        max_steps=max_steps,
        invariants=invariants or None,
        corpus=corpus,
        resume_with=resume_with,
        timeout=timeout,
        against=against,
        max_memory=max_memory,
    )
    terminal = Terminal()
    with closing(ProgressDisplay(terminal)) as progress:
        recording = Recording(settings, out, progress.on_event, DEFAULT_FOLDER)
        recording.run_until_signalled()
    terminal.show_report(recording.report, out or DEFAULT_FOLDER)
    raise Exit(recording.report.exit_code)
