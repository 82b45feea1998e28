"""The report's two pictures."""

from pathlib import Path
from statistics import geometric_mean
from typing import Final

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter, NullLocator

from benchmarks.catalogue import (
    BURR_REUSED,
    BY_HAND,
    FLOOR,
    IN_LOOP_RUN,
    OURS,
    PAUSING_PEERS,
    PEERS,
    WHOLE_CHAT,
    WITH_ROWS,
)
from benchmarks.report import number
from benchmarks.results import HEADLINE_ITERATION, Json, group, resume_time
from benchmarks.shapes import SHAPES

_BLUE: Final = "#1f6feb"
_ORANGE: Final = "#d9730d"
_GREY: Final = "#9aa4b1"
_DPI: Final = 110


def draw(data: Json, folder: Path) -> None:
    _peers(data).savefig(folder / "benchmarks-peers.png", dpi=_DPI)
    _growth(data).savefig(folder / "benchmarks-growth.png", dpi=_DPI)


def _plain_numbers() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{value:,.10g}")


def _frame(axes: Axes, title: str, along: str) -> None:
    axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
    axes.set_xlabel(along)
    axes.spines[["top", "right"]].set_visible(False)


def _dots(axes: Axes, title: str, times: dict[str, float]) -> None:
    """Dots and not bars, whose length means nothing on a log scale."""
    names = sorted(times, key=times.__getitem__, reverse=True)
    colours = [_BLUE if name.startswith(OURS) else _GREY for name in names]
    axes.scatter([times[name] for name in names], names, s=70, c=colours, zorder=2)
    for row, name in enumerate(names):
        axes.annotate(number(times[name]), (times[name], row), (9, 0), textcoords="offset points", va="center")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(_plain_numbers())
    axes.set_xlim(min(times.values()) / 2, max(times.values()) * 6)
    axes.set_ylim(-0.5, len(names) - 0.5)
    axes.grid(axis="x", color="#e6e9ed")
    _frame(axes, title, "CPU microseconds, log scale (less is faster)")


def _peers(data: Json) -> Figure:
    figure = Figure((11, 3.3), layout="constrained")
    left, right = figure.subplots(1, 2)
    shapes = [group(data, f"dispatch/{shape}") for shape in SHAPES]
    means = {name: geometric_mean(times[name] for times in shapes) for name in (OURS, *PEERS)}
    _dots(left, "Dispatch per node, mean of the shapes", means)
    resumes = {
        name: resume_time(data, name)
        for name in (OURS, WITH_ROWS, IN_LOOP_RUN, *PAUSING_PEERS, BURR_REUSED, BY_HAND, FLOOR)
    }
    _dots(right, f"Resume cycle at iteration {HEADLINE_ITERATION}", resumes)
    return figure


def _lines(axes: Axes, title: str, along: str, curves: dict[str, dict[str, float]]) -> None:
    """One curve starts from zero, so that flat looks flat. Two are far apart, and need a log scale."""
    for (label, curve), colour in zip(curves.items(), (_BLUE, _ORANGE), strict=False):
        sizes = list(map(int, curve))
        axes.plot(sizes, list(curve.values()), "o-", color=colour, label=label)
    if sizes[-1] > 100:
        axes.set_xscale("log")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    if len(curves) > 1:
        axes.set_yscale("log")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.legend(frameon=False)
    else:
        axes.set_ylim(0, 1.3 * max(curve.values()))
    axes.yaxis.set_major_formatter(_plain_numbers())
    axes.grid(axis="y", color="#e6e9ed")
    _frame(axes, title, along)


def _growth(data: Json) -> Figure:
    figure = Figure((11, 6), layout="constrained")
    panels = iter(figure.subplots(2, 3).flat)
    for title, measure in (("Resume cycle, µs", "us"), ("Bytes written in a turn", "bytes")):
        ways = {"state and new rows": WITH_ROWS, "whole chat": WHOLE_CHAT}
        curves = {label: group(data, f"resume/{name}", measure) for label, name in ways.items()}
        _lines(next(panels), title, "iteration", curves)
    for prefix, title, along in (
        ("depth", "Resume cycle, µs", "loop depth"),
        ("iterations", "Dispatch, µs per node", "iterations"),
        ("surrounded", "Dispatch, µs per node", "nodes around the loop"),
        ("fold", "Folding, µs per iteration", "iterations"),
    ):
        _lines(next(panels), title, along, {prefix: group(data, prefix)})
    return figure
