"""`loopcheck run`."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from loopcheck.cli.options import Command, EngineName, Faults, Invariants, ResumeWith, Timeout, Url, settings_from


def run(
    cases: Annotated[int | None, Option(metavar="N", help="How many cases to run (default 500).")] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="Stop after this long. Alone, it lifts the count.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Another seed gives other cases (default 0).")] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Processes to run cases in (default 1).")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run cases on this Dask cluster.")] = None,
    baseline: Annotated[Path | None, Option(metavar="DIR", help="Known bugs, which do not fail the run.")] = None,
    update_baseline: Annotated[bool, Option("--update-baseline", help="Accept today's bugs as known.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write reports and failing cases here.")] = None,
    strategy: Annotated[
        str | None, Option(metavar="NAME", help="default, small, large, sequential, concurrent, or module:attr.")
    ] = None,
    max_steps: Annotated[int | None, Option(metavar="N", help="The largest workflow (default 20).")] = None,
    invariants: Invariants = None,
    corpus: Annotated[bool | None, Option("--corpus/--no-corpus", help="Start with the classic cases.")] = None,
    engine: EngineName = None,
    faults: Faults = None,
    command: Command = None,
    url: Url = None,
    resume_with: ResumeWith = None,
    timeout: Timeout = None,
) -> None:
    """Run random workflows with pauses on an engine, and shrink what fails."""
    from loopcheck.campaign import Campaign
    from loopcheck.events import Event, Found
    from loopcheck.reporting.folder import DEFAULT_FOLDER, OutputFolder, save_cases
    from loopcheck.reporting.terminal import Terminal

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
    )
    folder = OutputFolder(out) if out else None
    terminal = Terminal()

    def listen(event: Event) -> None:
        terminal.on_event(event)
        if folder and isinstance(event, Found):
            folder.add(event.finding)

    campaign = Campaign(settings, listen)
    report = campaign.report
    try:
        with suppress(KeyboardInterrupt), _on_signals(campaign.interrupt):
            campaign.run()
    finally:
        terminal.end_progress()
        if folder:
            folder.write(report)
        else:
            for finding in report.findings:
                save_cases(DEFAULT_FOLDER, finding)
    terminal.show_report(report, out or DEFAULT_FOLDER)
    raise Exit(report.exit_code)


@contextmanager
def _on_signals(wind_down: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM lets the cases under way finish. A second one does not wait."""
    numbers = (signal.SIGINT, signal.SIGTERM)

    def first(*_: object) -> None:
        wind_down()
        for number in numbers:
            signal.signal(number, signal.default_int_handler)

    previous = [signal.signal(number, first) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
