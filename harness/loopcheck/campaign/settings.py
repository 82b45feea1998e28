"""All that decides what a campaign does."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from loopcheck.campaign.engines import Engine, checked_adapter
from loopcheck.campaign.plugins import load_object
from loopcheck.contract.adapter import MAX_TIMEOUT, Adapter
from loopcheck.errors import UsageError
from loopcheck.execution.runner import Subject
from loopcheck.invariants import BUILT_IN, Invariant
from loopcheck_strategies.profile import MAX_STEPS, PROFILES, Profile

DEFAULT_CASES: Final = 500


@dataclass(frozen=True)
class Settings:
    """docs/campaigns.md explains each field."""

    engine: Engine | Adapter = field(default_factory=Engine)
    cases: int | None = None
    seconds: float | None = None
    seed: int = 0
    workers: int = 1
    scheduler: str | None = None
    baseline: Path | None = None
    update_baseline: bool = False
    strategy: str | Profile = "default"
    max_steps: int | None = None
    invariants: Sequence[str | Invariant] = ()
    corpus: bool = True
    timeout: float | None = None
    resume_with: str | None = None

    def __post_init__(self) -> None:
        timeout = self.timeout
        rules = {
            "cases must be 0 or more": self.cases is None or self.cases >= 0,
            "seconds must be more than 0": self.seconds is None or 0 < self.seconds < math.inf,
            "seed must be 0 or more": self.seed >= 0,
            "workers must be 1 or more": self.workers >= 1,
            f"timeout must be more than 0 and at most {MAX_TIMEOUT}": timeout is None or 0 < timeout <= MAX_TIMEOUT,
            f"max-steps must be between 1 and {MAX_STEPS}": self.max_steps is None or 1 <= self.max_steps <= MAX_STEPS,
            "invariants must be a list, even of one": not isinstance(self.invariants, str | Invariant),
            "to update a baseline, name its folder with --baseline": bool(self.baseline) or not self.update_baseline,
        }
        for rule, holds in rules.items():
            if not holds:
                raise UsageError(rule)

    @property
    def case_limit(self) -> int | None:
        """`seconds` alone lifts the limit."""
        return DEFAULT_CASES if self.cases is None and self.seconds is None else self.cases

    def load_subject(self) -> Subject:
        adapter = self.engine.load() if isinstance(self.engine, Engine) else checked_adapter(self.engine)
        timeout = self.timeout or adapter.timeout
        if self.resume_with is None:
            return Subject(adapter, timeout=timeout)
        if "cold" not in adapter.capabilities.features:
            raise UsageError(f"--resume-with needs saved state, and the {adapter.name} adapter has no cold resume")
        return Subject(adapter, Engine(command=self.resume_with).load(), timeout)

    def release(self, subject: Subject) -> None:
        """Close the adapters that `load_subject` made. One that the caller passed in stays open."""
        try:
            if subject.adapter is not self.engine:
                subject.adapter.close()
        finally:
            if subject.upgrade:
                subject.upgrade.close()

    def load_profile(self) -> Profile:
        profile: object = self.strategy
        if isinstance(profile, str):
            profile = PROFILES.get(profile) or load_object(profile, "strategies", PROFILES)
        if not isinstance(profile, Profile):
            raise UsageError(f"the strategy {self.strategy} should be a Profile")
        return profile.sized(self.max_steps) if self.max_steps else profile

    def load_invariants(self) -> Sequence[Invariant]:
        """Naming built-in invariants selects them. One's own are added to the selection or, without one, to all."""
        built_in = {invariant.name: invariant for invariant in BUILT_IN}
        selected = [
            invariant for name, invariant in built_in.items() if name in self.invariants or invariant in self.invariants
        ]
        own: dict[str, Invariant] = {}
        for wanted in self.invariants:
            if wanted in built_in or wanted in BUILT_IN:
                continue
            loaded = load_object(wanted, "invariants", built_in) if isinstance(wanted, str) else wanted
            if not (isinstance(loaded, Invariant) and loaded.check):
                raise UsageError(f"{wanted} should be an Invariant with a check")
            if loaded.name in built_in or own.setdefault(loaded.name, loaded) != loaded:
                raise UsageError(f"two invariants are named {loaded.name!r}: give yours another name")
        return (*(selected or BUILT_IN), *own.values()) if selected or own else BUILT_IN

    def engine_options(self) -> str | None:
        """The command-line options that repeat this set-up. None for an adapter object, which no option can name."""
        if not isinstance(self.engine, Engine):
            return None
        words = ["--resume-with", self.resume_with] if self.resume_with else []
        words += (word for name in self.invariants if isinstance(name, str) for word in ("--invariant", name))
        if self.timeout:
            words += ("--timeout", f"{self.timeout:g}")
        return f"{self.engine} {shlex.join(words)}".strip()
