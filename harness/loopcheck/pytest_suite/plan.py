"""What one suite will do: pytest's options over the suite's keywords over `[tool.loopcheck]`."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Final

import pytest

from loopcheck.api import make_settings
from loopcheck.baseline.folder import MANIFEST, load_baseline
from loopcheck.campaign.config import load_config, overlay
from loopcheck.campaign.engines import Engine
from loopcheck.campaign.settings import Settings
from loopcheck.contract.adapter import Adapter
from loopcheck.errors import UsageError
from loopcheck.reporting.gate import CAPABILITIES

_OPTIONS: Final = (
    "cases",
    "seconds",
    "seed",
    "workers",
    "scheduler",
    "strategy",
    "baseline",
    "update_baseline",
    "against",
    "max_memory",
    "out",
)
_PATHS: Final = ("baseline", "out", "replay")


@dataclass(frozen=True)
class Plan:
    address: str
    """What selects this suite on pytest's command line."""
    started_in: Path
    settings: Settings
    out: Path | None
    replay: Path | None

    def item_names(self) -> list[str]:
        """Found without an engine, so that collecting runs nothing."""
        if self.replay:
            return [self.replay.name]
        names = [invariant.name for invariant in self.settings.load_invariants()]
        if self.settings.baseline:
            baseline = load_baseline(self.settings.baseline, may_be_new=self.settings.update_baseline)
            names += [*(known.path.name for known in baseline.cases), MANIFEST]
        return [*names, CAPABILITIES] if self.settings.against else names


def check_arguments(engine: object, settings: dict[str, Any]) -> None:
    __tracebackhide__ = True
    if not isinstance(engine, Adapter | Engine | str | None):
        raise TypeError(f"suite() takes an instance of an Adapter, or an engine's name, not {engine!r}")
    keywords = [field.name for field in fields(Settings) if field.name != "engine"] + ["out"]
    if unknown := settings.keys() - keywords:
        raise TypeError(f"suite() has no keyword {min(unknown)!r}; it has {', '.join(keywords)}")


def make_plan(given: dict[str, Any], item: pytest.Item) -> Plan:
    config, folder = item.config, item.path.parent
    started_in = config.invocation_params.dir
    options = {name: config.getoption(f"loopcheck_{name}", None) for name in (*_OPTIONS, "replay")}
    # An explicit None turns a configured value off.
    configured = {key: value for key, value in load_config(folder).items() if key not in given}
    chosen = overlay(overlay(configured, _anchored(given, folder)), _anchored(options, started_in))
    if not chosen.get("baseline") and options["update_baseline"]:
        del chosen["update_baseline"]  # the option is for those suites that have a baseline
    out, replay = chosen.pop("out", None), chosen.pop("replay", None)
    classes = (node.name for node in item.listchain() if isinstance(node, pytest.Class))
    address = "::".join([os.path.relpath(item.path, started_in), *classes])
    return Plan(address, started_in, make_settings(chosen.pop("engine", Engine()), **chosen), out, replay)


def kept_apart(plan: Plan, variant: str, all_plans: Collection[Plan]) -> Plan:
    """Campaigns must not overwrite each other's reports, or each other's known bugs."""
    others = [other for other in all_plans if other is not plan]
    baseline = plan.settings.baseline
    if plan.settings.update_baseline and (variant or any(other.settings.baseline == baseline for other in others)):
        raise UsageError(f"several campaigns would update {baseline}: give each a suite and a baseline of its own")
    if plan.out and (variant or any(other.out == plan.out for other in others)):
        return replace(plan, out=plan.out / re.sub(r"\W+", "-", f"{plan.address} {variant}").strip("-"))
    return plan


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    return values | {key: (folder / values[key]).resolve() for key in _PATHS if values.get(key) is not None}
