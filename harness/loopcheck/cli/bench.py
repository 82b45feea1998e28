"""`loopcheck bench`."""

from typing import Annotated

from typer import Exit, Option

from loopcheck.cli.options import Command, EngineName, Faults, Url, settings_from


def bench(
    seconds: Annotated[float, Option(metavar="S", help="Leave out the sizes that do not fit in this time.")] = 60,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    engine: EngineName = None,
    faults: Faults = None,
    command: Command = None,
    url: Url = None,
) -> None:
    """Time an engine's dispatch and resume, and show how they grow with the workflow."""
    import sys
    from contextlib import closing, redirect_stdout

    from rich.console import Console

    from loopcheck.bench import output
    from loopcheck.bench.measure import measure
    from loopcheck.campaign.workbench import Workbench
    from loopcheck.diagnosis.smoke import smoke_test

    settings, _ = settings_from(engine, faults, command, url, seconds=seconds)
    status = Console(stderr=True).status("starting", refresh_per_second=2)
    # What an engine prints must not end up in the JSON.
    with redirect_stdout(sys.stderr), status, closing(Workbench(settings)) as workbench:
        smoke_test(workbench.examiner)
        adapter = workbench.examiner.subject.adapter
        results = measure(adapter, seconds, status.update)
    if as_json:
        print(output.as_json(adapter, results))
    else:
        Console(highlight=False).print(output.as_table(adapter, results))
    raise Exit(1 if any(result.wrong for result in results) else 0)
