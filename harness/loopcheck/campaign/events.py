"""What a campaign tells its listeners as it goes."""

from dataclasses import dataclass
from typing import TypeAlias

from loopcheck.diagnosis.finding import Finding


@dataclass(frozen=True)
class Started:
    engine: str
    version: str
    seed: int
    cases: int | None
    seconds: float | None


@dataclass(frozen=True)
class Progressed:
    cases: int


@dataclass(frozen=True)
class Shrinking:
    number: int
    invariant: str


@dataclass(frozen=True)
class Found:
    finding: Finding


Event: TypeAlias = Started | Progressed | Shrinking | Found
