"""Every fault of the reference engine against the harness."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.engines import Engine
from loopcheck.campaign.events import Event, Found
from loopcheck.campaign.settings import Settings
from loopcheck_engine.faults import FAULTS

HEADINGS = ("Fault", "Leading invariant", "Found", "Cases", "Worst", "Steps", "Runs", "Findings")


@dataclass(frozen=True)
class Catch:
    """The first finding of one campaign."""

    invariant: str
    found_at: int
    steps: int
    shrink_runs: int
    findings: int


@dataclass(frozen=True)
class Row:
    fault: str
    seeds: int
    catches: list[Catch]

    @property
    def invariant(self) -> str:
        return FAULTS[self.fault].invariant

    @property
    def always_found(self) -> bool:
        return len(self.catches) == self.seeds

    def cells(self, *, thorough: bool) -> list[str]:
        """One for each of `HEADINGS`."""
        catches = self.catches
        led = sum(catch.invariant == self.invariant for catch in catches)
        leading = self.invariant if led == len(catches) else f"{self.invariant} ({led} of {len(catches)})"
        start = [self.fault, leading, f"{len(catches)}/{self.seeds}"]
        if not catches:
            return [*start, *"-" * (len(HEADINGS) - len(start))]
        return [
            *start,
            f"{median(catch.found_at for catch in catches):g}",
            str(max(catch.found_at for catch in catches)),
            f"{median(catch.steps for catch in catches):g}",
            f"{median(catch.shrink_runs for catch in catches):g}",
            str(max(catch.findings for catch in catches)) if thorough else "-",
        ]


def hunt(fault: str, seed: int, cases: int, *, thorough: bool = False) -> Catch | None:
    """Random cases only. Unless `thorough`, the campaign ends at its first finding."""

    def listen(event: Event) -> None:
        if isinstance(event, Found) and not thorough:
            campaign.interrupt()

    campaign = Campaign(Settings(Engine(faults=(fault,)), cases=cases, seed=seed, corpus=False, workers=0), listen)
    findings = campaign.run().findings
    if not findings:
        return None
    first = findings[0]
    return Catch(first.invariant, first.found_at, first.steps, first.shrink_runs, len(findings))


def measure(fault: str, seeds: int, cases: int, thorough: bool) -> Row:
    return Row(fault, seeds, [catch for seed in range(seeds) if (catch := hunt(fault, seed, cases, thorough=thorough))])


def summary(rows: Sequence[Row]) -> str:
    catches = [catch for row in rows for catch in row.catches]
    found = f"{sum(row.always_found for row in rows)} of {len(rows)} faults were found on every seed."
    if not catches:
        return found
    small = sum(catch.steps <= 6 for catch in catches) / len(catches)
    return (
        f"{found} Median cases until found: {median(catch.found_at for catch in catches):g}. "
        f"Shrunk to 6 steps or fewer: {small:.0%}. "
        f"Median engine runs spent shrinking: {median(catch.shrink_runs for catch in catches):g}."
    )


def markdown(rows: Sequence[Row], command: str, *, thorough: bool) -> str:
    table = [HEADINGS, ["---"] * len(HEADINGS), *(row.cells(thorough=thorough) for row in rows)]
    return "\n".join(
        [
            "# Self-test",
            "",
            f"Made by `{command}`. Each fault of the reference engine is hunted with random cases only.",
            "",
            summary(rows),
            "",
            "*Found* counts seeds. *Cases* is the median number of cases until the first finding, and *Worst* the",
            "most. *Steps* is its median shrunk size, *Runs* the median engine runs spent shrinking it, and *Findings*",
            "the most findings in one campaign. A count after the invariant says how often it led, if not always.",
            "",
            *(f"| {' | '.join(cells)} |" for cells in table),
            "",
        ]
    )
