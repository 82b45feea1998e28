"""One page that compares engines, in Markdown or as JSON."""

import json
import platform
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import psutil

from loopcheck.bench.curves import CURVES
from loopcheck.bench.engines import Contender
from loopcheck.bench.output import FORMAT, microseconds
from loopcheck.reporting.gfm import inline

_Curve = dict[str, Any]


def as_json(contenders: Sequence[Contender]) -> str:
    measured = [contender.data for contender in contenders if contender.data]
    left_out = {contender.name: contender.problem for contender in contenders if not contender.data}
    return json.dumps({"format": FORMAT, "engines": measured, "not_measured": left_out}, indent=2)


def as_markdown(contenders: Sequence[Contender], seconds: float) -> str:
    measured = {
        inline(f"{contender.name} {data['version']}"): {curve["name"]: curve for curve in data["curves"]}
        for contender in contenders
        if (data := contender.data)
    }

    def table(names: list[str], cell: Callable[[_Curve], str]) -> str:
        rows = [[engine, *[_cell(curves[name], cell) for name in names]] for engine, curves in measured.items()]
        return "\n".join(
            f"| {' | '.join(row)} |" for row in (["Engine", *names], ["---", *["---:"] * len(names)], *rows)
        )

    parts = [
        "# Engines compared",
        f"Made by `loopcheck bench --all --seconds {seconds:g}` on Python {platform.python_version()}. Times are the "
        "least wall time, in microseconds, through each engine's adapter. They include the adapter's own work, and "
        "the engines store different things, so small differences mean little.",
        f"The load average at the end was {psutil.getloadavg()[0]:.1f}, on {psutil.cpu_count()} cores. "
        "Wall times mean little unless a core was free.",
        "## Dispatch",
        "Per task, at the smallest size of each workload.",
        table([curve.name for curve in CURVES if curve.timed != "cycle"], _first_time),
        "## Resume",
        "From one pause to the next. An engine that can be saved is saved and opened again each time.",
        table([curve.name for curve in CURVES if curve.timed == "cycle"], _first_cycle),
        "## Growth",
        "The time per task or resume at the largest size that fitted in the time, over that at the smallest. "
        "1.0x is flat.",
        table([curve.name for curve in CURVES], _growth),
    ]
    if notes := [f"- {inline(note)}" for contender in contenders for note in _notes(contender)]:
        parts += ["## Not measured", "\n".join(notes)]
    return "\n\n".join(parts)


def _cell(curve: _Curve, figure: Callable[[_Curve], str]) -> str:
    return figure(curve) if curve["points"] else "failed" if curve["failure"] else "n/a"


def _first_time(curve: _Curve) -> str:
    return microseconds(curve["points"][0]["wall_us"])


def _first_cycle(curve: _Curve) -> str:
    saved = curve["points"][0]["saved_bytes"]
    return f"{_first_time(curve)} ({'not saved' if saved is None else f'{saved:,} bytes'})"


def _growth(curve: _Curve) -> str:
    first, last = curve["points"][0], curve["points"][-1]
    if last is first:
        return "one size"
    return f"{last['wall_us'] / first['wall_us']:,.1f}x at {last['size']:,}"


def _notes(contender: Contender) -> Iterator[str]:
    if contender.data is None:
        yield f"{contender.name} {'failed' if contender.wrong else 'was skipped'}: {contender.problem}"
        return
    for curve in contender.data["curves"]:
        if curve["not_applicable"]:
            yield f"{contender.name}, {curve['name']}: {curve['not_applicable']}."
        elif curve["failure"]:
            size = f" beyond size {curve['points'][-1]['size']:,}" if curve["points"] else ""
            yield f"{contender.name}, {curve['name']}{size}: {curve['failure']}"
