"""All that decides what a campaign does."""

import math
import shlex
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from loopcheck.campaign.engines import Engine
from loopcheck.campaign.plugins import load_object
from loopcheck.contract.adapter import MAX_TIMEOUT, Adapter
from loopcheck.errors import UsageError
from loopcheck.invariants import BUILT_IN, Invariant
from loopcheck.redaction import redacted_command
from loopcheck_strategies.profile import MAX_STEPS, PROFILES, Profile

DEFAULT_CASES: Final = 500
DEFAULT_MAX_MEMORY: Final = 2048


@dataclass(frozen=True)
class Settings:
    """docs/campaigns.md explains each field."""

    engine: Engine | Adapter = field(default_factory=Engine)
    cases: int | None = None
    seconds: float | None = None
    seed: int = 0
    workers: int | None = None
    scheduler: str | None = None
    baseline: Path | None = None
    update_baseline: bool = False
    strategy: str | Profile = "default"
    max_steps: int | None = None
    invariants: Sequence[str | Invariant] = ()
    corpus: bool = True
    timeout: float | None = None
    resume_with: str | None = None
    against: str | Engine | Adapter | None = None
    max_memory: int = DEFAULT_MAX_MEMORY

    def __post_init__(self) -> None:
        timeout = self.timeout
        rules = {
            "cases must be 0 or more": self.cases is None or self.cases >= 0,
            "seconds must be more than 0": self.seconds is None or 0 < self.seconds < math.inf,
            "seed must be 0 or more": self.seed >= 0,
            "workers must be 0 or more": self.workers is None or self.workers >= 0,
            "max-memory must be at least 16 (MB)": self.max_memory >= 16,
            "--against takes the place of a baseline: give only one of them": not (self.base and self.baseline),
            "--against and --resume-with ask different questions: give only one of them": not (
                self.base and self.resume_with
            ),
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

    @property
    def base(self) -> Engine | Adapter | None:
        return Engine(command=self.against) if isinstance(self.against, str) else self.against

    @property
    def may_not_survive_a_fork(self) -> bool:
        """A fork has none of its parent's other threads, and an adapter that was made here may need one."""
        return isinstance(self.engine, Adapter) and threading.active_count() > 1 and self.workers != 0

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
        return (*(selected or BUILT_IN), *own.values())

    def engine_options(self) -> str | None:
        """The command-line options that repeat this set-up. None for an adapter object, which no option can name."""
        if not isinstance(self.engine, Engine):
            return None
        words = ["--resume-with", redacted_command(self.resume_with)] if self.resume_with else []
        words += (word for name in self.invariants if isinstance(name, str) for word in ("--invariant", name))
        if self.timeout:
            words += ("--timeout", f"{self.timeout:g}")
        if self.max_memory != DEFAULT_MAX_MEMORY:
            words += ("--max-memory", str(self.max_memory))
        return f"{self.engine} {shlex.join(words)}".strip()
