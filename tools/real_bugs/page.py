"""The results as a page."""

import math
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Final, TypeAlias

from tools.real_bugs.releases import Pair
from tools.real_bugs.trial import MAX_CASES, Exposed

Trials: TypeAlias = Sequence[Exposed | None]
Results: TypeAlias = dict[str, dict[str, Trials]]
"""By loopcheck's version, then by pair, then by seed."""

_METHOD: Final = f"""# Real bugs

Each past bug among the [findings](findings/README.md) names a broken release and the one that fixed it. For each such
pair, a default campaign runs on the broken release `--against` the fixed one, and stops at its first finding or after
{MAX_CASES:,} cases. It is told nothing of the bug. A pair may differ by several bugs, and the first that shows counts.
The bugs are those that loopcheck has published, so the benchmark says how soon it finds them, and not what it misses.

CPU seconds cover both builds, from their start until the telling case has been judged. Version 0.1.0 has no
`--against`, so its cases are run one by one, and a signature counts if only the broken release shows it, seven times
in a row. That spares it some time, as a case that passes is not run on the fixed release.

`python -m tools.real_bugs FOLDER` installs the releases in FOLDER, and makes this page. With `--source CLONE` it
measures another version of loopcheck.
"""


def key_of(pair: Pair) -> str:
    return f"{pair.engine} {pair.broken} and {pair.fixed}"


def _figures(trials: Trials, at: int) -> list[float]:
    return [float(trial[at]) if trial else math.inf for trial in trials]


def _shown(figure: float) -> str:
    return "missed" if figure == math.inf else f"{round(figure, 1):g}"


def _summary(results: Results) -> Iterator[str]:
    yield "| loopcheck | Seeds | Pairs told apart on every seed | Median cases | Median CPU seconds |"
    yield "| --- | ---: | ---: | ---: | ---: |"
    for version, pairs in sorted(results.items(), reverse=True):
        trials = [trial for seeds in pairs.values() for trial in seeds]
        medians = " | ".join(_shown(median(_figures(trials, at))) for at in (0, 1))
        told_apart = f"{sum(map(all, pairs.values()))} of {len(pairs)}"
        yield f"| {version} | {len(trials) // len(pairs)} | {told_apart} | {medians} |"


def _details(results: Results, pairs: dict[Pair, list[str]]) -> Iterator[str]:
    versions = sorted(results, reverse=True)
    columns = " | ".join(f"{version}: cases | CPU s" for version in versions)
    yield f"| Releases | Bugs | {columns} | First difference, in {versions[0]} |"
    yield "| --- " * (2 * len(versions) + 3) + "|"
    for pair, pages in pairs.items():
        links = ", ".join(f"[{number}](findings/{name}/README.md)" for number, name in enumerate(pages, 1))
        rows = [results[version].get(key_of(pair), ()) for version in versions]
        cells = (", ".join(map(_shown, _figures(trials, at))) for trials in rows for at in (0, 1))
        symptoms = dict.fromkeys(trial[2].split(" / ")[1] for trial in rows[0] if trial)
        yield f"| {key_of(pair)} | {links} | {' | '.join(cells)} | {', '.join(symptoms)} |"


def page(results: Results, pairs: dict[Pair, list[str]]) -> str:
    lines = [_METHOD, *_summary(results), "", "Each cell has one figure for each seed.", "", *_details(results, pairs)]
    return "\n".join(lines) + "\n"
