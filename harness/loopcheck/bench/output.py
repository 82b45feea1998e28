"""The curves as a table, and as JSON."""

import platform
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, Final

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from loopcheck.bench.measure import Measured
from loopcheck.contract.adapter import Adapter
from loopcheck.text import printable

FORMAT: Final = 1
_STEEP: Final = 2
_LEGEND: Final = (
    "Least times in microseconds. Growth is against the first size: 1.0x is flat.\n"
    "CPU is this process's, so for an engine in another one, read the wall time."
)


def as_data(adapter: Adapter, results: Sequence[Measured]) -> dict[str, Any]:
    curves = [
        {
            "name": result.curve.name,
            "unit": result.curve.unit,
            "size_is": result.curve.size_is,
            "points": [asdict(point) for point in result.points],
            "not_applicable": result.inapplicable,
            "failure": result.failure,
            "no_time_for": result.sizes_left,
        }
        for result in results
    ]
    engine = {"engine": adapter.name, "version": adapter.version, "python": platform.python_version()}
    return {"format": FORMAT, **engine, "curves": curves}


def as_table(adapter: Adapter, results: Sequence[Measured]) -> Group:
    figures = (Column(name, justify="right") for name in ("Size", "Wall", "Growth", "CPU", "Growth", "Saved bytes"))
    table = Table("Workload", *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for result in results:
        curve = result.curve
        labels = iter(
            (Text(curve.name, "bold"), Text(f"  per {curve.unit}", "dim"), Text(f"  by {curve.size_is}", "dim"))
        )
        for point in result.points:
            first = result.points[0]
            saved = "" if point.saved_bytes is None else f"{point.saved_bytes:,}"
            times = (*_cells(point.wall_us, first.wall_us), *_cells(point.cpu_us, first.cpu_us))
            table.add_row(next(labels, ""), f"{point.size:,}", *times, saved)
        for label in labels if result.points else ():
            table.add_row(label)
        table.add_section()
    title = Text(printable(f"loopcheck bench: {adapter.name} {adapter.version}\n"), "bold")
    return Group(title, table, "", *_notes(results), Text(_LEGEND, "dim"))


def _notes(results: Sequence[Measured]) -> Iterator[Text]:
    for result in results:
        name = result.curve.name
        if result.inapplicable:
            yield Text(f"Not applicable: {name}, since {result.inapplicable}.", "dim")
        elif result.failure:
            size = result.curve.sizes[len(result.points)]
            yield Text(printable(f"Failed: {name} at {size:,}. {result.failure}"), "red" if result.wrong else "yellow")
    if left := [f"{result.curve.name} at {result.sizes_left[0]:,}" for result in results if result.sizes_left]:
        yield Text(f"More --seconds would reach: {'; '.join(left)}.", "yellow")


def microseconds(time: float) -> str:
    return f"{time:,.{1 if time < 100 else 0}f}"


def _cells(time: float, at_smallest: float) -> tuple[str, Text]:
    figure = microseconds(time)
    if not at_smallest:  # a CPU clock too coarse for this workload
        return figure, Text()
    growth = time / at_smallest
    return figure, Text(f"{growth:,.1f}x", "yellow" if growth > _STEEP else "")
