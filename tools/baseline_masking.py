"""Measures how often known bugs keep a new one from failing the gate, on the faults of the reference engine."""

import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Final

from loopcheck import Engine
from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.events import Event, Found
from loopcheck.campaign.settings import DEFAULT_CASES, Settings
from loopcheck.campaign.workbench import Workbench
from loopcheck_engine.faults import FAULTS
from loopcheck_engine.faults.registry import GROUPS

BUNDLE: Final = "fastgpt-4.16"
SIZES: Final = (1, 4, 8)


@dataclass
class Trial:
    """One set of known bugs, with each other fault added in turn."""

    known: tuple[str, ...]
    added: list[str]
    unchanged: list[str]
    """The verdicts without an added fault: with the baseline, and against the same build."""
    passes_baseline: list[str]
    passes_against: list[str]
    differing_cases: dict[str, int]
    """For each fault that passes either gate, how many of the gate's cases show other violations with it."""


def verdict(faults: tuple[str, ...], **settings: Any) -> str:
    """That of the default gate, which is cut short once it is sure to fail."""

    def listen(event: Event) -> None:
        if isinstance(event, Found) or campaign.report.stale:
            campaign.interrupt()

    campaign = Campaign(Settings(Engine(faults=faults), workers=0, **settings), listen)
    return campaign.run().verdict


def marks(faults: tuple[str, ...]) -> list[frozenset[str]]:
    bench = Workbench(Settings(Engine(faults=faults)))
    return [bench.examiner.examine(bench.draw(number)).marks for number in range(1, DEFAULT_CASES + 1)]


def try_out(known: tuple[str, ...]) -> Trial:
    held = {part for fault in known for part in GROUPS.get(fault, (fault,))}
    added = [fault for fault in FAULTS if fault not in held]
    with tempfile.TemporaryDirectory() as folder:
        gates: list[dict[str, Any]] = [{"baseline": Path(folder)}, {"against": Engine(faults=known)}]
        if Campaign(Settings(Engine(faults=known), workers=0, update_baseline=True, **gates[0])).run().exit_code:
            return Trial(known, [], ["inconclusive"] * 2, [], [], {})
        unchanged = [verdict(known, **gate) for gate in gates]
        passing = [[new for new in added if verdict((*known, new), **gate) == "pass"] for gate in gates]
    before = marks(known)
    differing = {new: sum(map(frozenset.__ne__, before, marks((*known, new)))) for new in {*passing[0], *passing[1]}}
    trial = Trial(known, added, unchanged, passing[0], passing[1], differing)
    print(known, unchanged, len(passing[0]), len(passing[1]), differing, file=sys.stderr)
    return trial


def row(label: str, trials: list[Trial]) -> str:
    judged = [trial for trial in trials if trial.added]
    added = sum(len(trial.added) for trial in judged)
    cells = [label, str(len(judged))]
    for passes in ([trial.passes_baseline for trial in judged], [trial.passes_against for trial in judged]):
        caught = added - sum(map(len, passes))
        worst = min(1 - len(passing) / len(trial.added) for trial, passing in zip(judged, passes, strict=True))
        cells += (f"{caught} of {added} ({caught / added:.0%})", f"{worst:.0%}")
    return f"| {' | '.join(cells)} |"


def page(bundle: Trial, sampled: list[Trial], sets: int) -> Iterator[str]:
    trials = [bundle, *sampled]
    verdicts = Counter(verdict for trial in trials if trial.added for verdict in trial.unchanged)
    passing = [(trial, new, count) for trial in trials for new, count in sorted(trial.differing_cases.items())]
    visible = [f"`{new}` beside {', '.join(trial.known)}: {count}" for trial, new, count in passing if count]
    yield f"""# Do known bugs hide new ones?

The reference engine is given some of its faults as known bugs, and then each of its other faults in turn. The table
says how often the default gate of {DEFAULT_CASES} cases fails, as it should. The sets of 1, 4 and 8 known bugs are
drawn at random with a fixed seed. `python tools/baseline_masking.py --sets {sets}` makes this page.

| Known bugs | Sets | Caught with a baseline | In the worst set | Caught with `--against` | In the worst set |
| --- | --- | --- | --- | --- | --- |"""
    yield row(f"`{BUNDLE}`", [bundle])
    yield from (row(str(size), [trial for trial in sampled if len(trial.known) == size]) for size in SIZES)
    yield f"\nWith no fault added, {verdicts['pass']} of {verdicts.total()} gates are green."
    if left_out := sum(not trial.added for trial in trials):
        yield f"{left_out} sets are left out, because they break so many runs that no baseline can be made."
    yield f"""
## The faults that pass

A fault passes a gate in {len(passing)} trials. In {len(passing) - len(visible)} of them, every case of the gate shows
the same violations, at the same steps and turns, with the fault as without it."""
    if visible:
        yield "The others follow, each with the number of cases that differ.\n"
        yield from (f"- {line}" for line in visible)
    yield f"\nThese pass beside `{BUNDLE}`:\n"
    yield "| Fault | Baseline | `--against` | Cases that differ |\n| --- | --- | --- | --- |"
    for new, count in sorted(bundle.differing_cases.items()):
        gates = ("passes" if new in passes else "fails" for passes in (bundle.passes_baseline, bundle.passes_against))
        yield f"| `{new}` | {' | '.join(gates)} | {count} |"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=8, help="how many sets of known bugs to draw of each size")
    sets, random = parser.parse_args().sets, Random(0)
    drawn = [tuple(random.sample(list(FAULTS), size)) for size in SIZES for _ in range(sets)]
    with ProcessPoolExecutor() as pool:
        bundle, *sampled = pool.map(try_out, [(BUNDLE,), *drawn])
    print("\n".join(page(bundle, sampled, sets)))


if __name__ == "__main__":
    main()
