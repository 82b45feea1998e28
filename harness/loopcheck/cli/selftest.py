"""`loopcheck selftest`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option


def selftest(
    seeds: Annotated[int, Option(metavar="N", min=1, help="Campaigns for each fault.")] = 3,
    cases: Annotated[int, Option(metavar="N", min=1, help="The most cases in a campaign.")] = 1000,
    thorough: Annotated[bool, Option("--thorough", help="Go on after the first finding, and count them.")] = False,
    faults: Annotated[list[str] | None, Option("--fault", metavar="NAME", help="Only this one. Repeatable.")] = None,
    workers: Annotated[int, Option(metavar="N", min=1, help="Processes to use.")] = 1,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write selftest.md here.")] = None,
) -> None:
    """Hunt every fault of the reference engine, and show how quickly each is found and shrunk."""
    from concurrent.futures import ProcessPoolExecutor
    from functools import partial

    from rich import box
    from rich.console import Console
    from rich.progress import track
    from rich.table import Column, Table

    from loopcheck import selftest as matrix
    from loopcheck.errors import UsageError
    from loopcheck.files import write_atomically
    from loopcheck_engine.faults import FAULTS

    names = faults or list(FAULTS)
    if unknown := [name for name in names if name not in FAULTS]:
        raise UsageError(f"there is no fault {unknown[0]!r}; the faults are {', '.join(FAULTS)}")
    stderr = Console(stderr=True)
    with ProcessPoolExecutor(workers) as pool:
        measured = pool.map(partial(matrix.measure, seeds=seeds, cases=cases, thorough=thorough), names)
        rows = list(
            track(measured, "Hunting", len(names), console=stderr, transient=True, disable=not stderr.is_terminal)
        )
    headings = matrix.HEADINGS if thorough else matrix.HEADINGS[:-1]
    columns = (Column(name, justify="right" if at > 1 else "left", overflow="fold") for at, name in enumerate(headings))
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row.cells(thorough=thorough)[: len(headings)], style=None if row.always_found else "red")
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 120
    console.print(table, "", matrix.summary(rows), sep="\n")
    if out:
        command = f"loopcheck selftest --seeds {seeds} --cases {cases}{' --thorough' * thorough} --out {out.name}"
        write_atomically(out / "selftest.md", matrix.markdown(rows, command, thorough=thorough))
    raise Exit(0 if all(row.always_found for row in rows) else 1)
