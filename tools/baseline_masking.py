"""Measures whether a baseline hides new bugs, or cries wolf, over all faults of the reference engine."""

import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from loopcheck import Engine, Report
from loopcheck.baseline.folder import load_baseline
from loopcheck.campaign.batch import Batch, Workbench
from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.events import Event, Found
from loopcheck.campaign.settings import DEFAULT_CASES, Settings
from loopcheck.diagnosis.finding import Finding
from loopcheck.invariants import Signature
from loopcheck_engine.faults import FAULTS
from loopcheck_strategies.grammar import Drawn

REASONS = {
    "not reached": "Even alone, B fails none of the gate's cases, most of which are steered away from A's trigger.",
    "A comes first": "In every case that B would fail, A and B together show just what A alone shows.",
    "taken for A": "B changes what some case shows, but that has A's signature and trigger, or is a rare variant.",
}


@dataclass
class Outcome:
    fault: str
    seeds: int
    red_seeds: list[int]
    stale_when_fixed: bool
    masked: dict[str, str]


def gate(baseline: Path, *faults: str, seed: int = 0, cases: int = DEFAULT_CASES) -> Report:
    """The default gate, cut short as soon as it is sure to fail."""
    found: list[Finding] = []

    def listen(event: Event) -> None:
        if isinstance(event, Found):
            found.append(event.finding)
        if campaign.report.stale or any(map(campaign.is_new_bug, found)):
            campaign.interrupt()

    campaign = Campaign(Settings(Engine(faults=faults), cases, seed=seed, baseline=baseline), listen)
    return campaign.run()


def why_masked(known: str, new: str, cases: list[Drawn]) -> str:
    def shown(drawn: Drawn, bench: Workbench) -> list[Signature]:
        return [cause.signature for cause in bench.examiner.examine(drawn).causes]

    a, b, both = (Workbench(Settings(Engine(faults=faults))) for faults in ((known,), (new,), (known, new)))
    reached = [drawn for drawn in cases if shown(drawn, b)]
    if not reached:
        return "not reached"
    return "A comes first" if all(shown(drawn, both) == shown(drawn, a) for drawn in reached) else "taken for A"


def measure(fault: str, seeds: int) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        baseline = Path(folder)
        Campaign(Settings(Engine(faults=(fault,)), baseline=baseline, update_baseline=True)).run()
        bench, bugs = Workbench(Settings()), tuple(known.bug for known in load_baseline(baseline).cases)
        batch = Batch(range(1, DEFAULT_CASES + 1), bugs)
        cases = [bench.draw(number, batch) for number in batch.numbers]
        masked = [new for new in FAULTS if new != fault and gate(baseline, fault, new).verdict != "fail"]
        outcome = Outcome(
            fault,
            seeds,
            [seed for seed in range(1, seeds + 1) if gate(baseline, fault, seed=seed).verdict != "pass"],
            bool(gate(baseline, cases=0).stale),
            {new: why_masked(fault, new, cases) for new in masked},
        )
    print(outcome, file=sys.stderr)
    return outcome


def markdown(outcomes: list[Outcome]) -> list[str]:
    faults, pairs = len(outcomes), len(outcomes) * (len(FAULTS) - 1)
    reasons = Counter(reason for outcome in outcomes for reason in outcome.masked.values())
    caught, gates = pairs - reasons.total(), sum(one.seeds for one in outcomes)
    red = [f"`{one.fault}` on seeds {one.red_seeds}" for one in outcomes if one.red_seeds]
    return [
        "# Baseline masking",
        "",
        f"Made by `python tools/baseline_masking.py --seeds {outcomes[0].seeds}`.",
        "For each fault A of the reference engine, a baseline is made",
        f"with the default settings. Every gate is the default one, of {DEFAULT_CASES} cases.",
        "",
        f"- With a second fault B added, the gate fails in **{caught:,} of {pairs:,} pairs ({caught / pairs:.1%})**.",
        f"- With A alone, it is green in {gates - sum(len(one.red_seeds) for one in outcomes):,} of {gates:,} runs "
        f"({outcomes[0].seeds} other seeds each)." + (f" It is red for {', '.join(red)}." if red else ""),
        f"- With A fixed, it fails as stale for {sum(one.stale_when_fixed for one in outcomes)} of {faults} faults.",
        "",
        "## Pairs that pass the gate",
        "",
        "| Reason | Pairs | Meaning |",
        "| --- | --- | --- |",
        *(f"| {reason} | {reasons[reason]} | {meaning} |" for reason, meaning in REASONS.items()),
        "",
        "| A | Reason | B |",
        "| --- | --- | --- |",
        *(
            f"| {outcome.fault} | {reason} | {', '.join(hidden)} |"
            for outcome in outcomes
            for reason in REASONS
            if (hidden := [new for new, why in outcome.masked.items() if why == reason])
        ),
    ]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20, help="other seeds to try with A alone")
    with ProcessPoolExecutor() as pool:
        measured = pool.map(partial(measure, seeds=parser.parse_args().seeds), FAULTS)
        print("\n".join(markdown(list(measured))))
