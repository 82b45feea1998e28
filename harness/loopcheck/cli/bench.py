"""`loopcheck bench`."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from loopcheck.cli.options import Command, EngineName, Faults, Url, settings_from
from loopcheck.errors import UsageError

if TYPE_CHECKING:
    from loopcheck.campaign.settings import Settings


def bench(
    seconds: Annotated[float, Option(metavar="S", help="Leave out the sizes that do not fit in this time.")] = 60,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
    every_engine: Annotated[
        bool, Option("--all", help="Compare all installed engines on one Markdown page. Each gets --seconds.")
    ] = False,
    engine: EngineName = None,
    faults: Faults = None,
    command: Command = None,
    url: Url = None,
) -> None:
    """Time an engine's dispatch and resume, and show how they grow with the workflow."""
    if every_engine and (engine or faults or command):
        raise UsageError("--all chooses the engines by itself: leave out --engine, --fault and --exec")
    if every_engine:
        wrong = _compare(seconds, url, as_json)
    else:
        wrong = _measure(settings_from(engine, faults, command, url, seconds=seconds)[0], seconds, as_json)
    raise Exit(1 if wrong else 0)


def _measure(settings: "Settings", seconds: float, as_json: bool) -> bool:
    import json
    import sys
    from contextlib import closing, redirect_stdout

    from rich.console import Console

    from loopcheck.bench import output
    from loopcheck.bench.engines import measure_on
    from loopcheck.campaign.workbench import Workbench

    status = Console(stderr=True).status("starting", refresh_per_second=2)
    # What an engine prints must not end up in the JSON.
    with redirect_stdout(sys.stderr), status, closing(Workbench(settings)) as workbench:
        adapter = workbench.examiner.subject.adapter
        results = measure_on(workbench, seconds, status.update)
    if as_json:
        print(json.dumps(output.as_data(adapter, results), indent=2))
    else:
        Console(highlight=False).print(output.as_table(adapter, results))
    return any(result.wrong for result in results)


def _compare(seconds: float, url: str | None, as_json: bool) -> bool:
    from rich.console import Console

    from loopcheck.bench import comparison
    from loopcheck.bench.engines import measure_all
    from loopcheck.campaign.settings import Settings

    Settings(seconds=seconds)  # refuses a bad time
    with Console(stderr=True).status("starting", refresh_per_second=2) as status:
        contenders = list(measure_all(seconds, url, status.update))
    if not any(contender.data or contender.wrong for contender in contenders):
        raise UsageError("no engine could be loaded")
    print(comparison.as_json(contenders) if as_json else comparison.as_markdown(contenders, seconds))
    return any(contender.wrong for contender in contenders)
