"""What invariants look at, and what they report."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Final, NamedTuple

from pydantic import Field

from loopcheck.execution.history import History
from loopcheck_strategies.capabilities import Capabilities, Feature
from loopcheck_strategies.case import Case
from loopcheck_strategies.declared import conform
from loopcheck_strategies.oracle import Expected

MAX_OF_A_KIND: Final = 40
"""How many wrong values, entries or totals of one run are listed. Those after the first serve to compare executions."""


@dataclass(slots=True)
class Evidence:
    case: Case
    expected: list[Expected]
    history: History
    capabilities: Capabilities
    control: History | None = None
    """The same workflow without pauses, where the engine's record is judged against its own."""


class Signature(NamedTuple):
    """A violation's identity. Shrinking keeps it, and baselines store it."""

    invariant: str
    symptom: str
    step_kind: str
    exception: str = ""

    def __str__(self) -> str:
        return " / ".join(filter(None, self))


class Effect(Enum):
    """What a violation does to the rest of its run."""

    NONE = auto()
    WRONG_VALUE = auto()
    """The run goes on, but whatever depends on the value may be wrong too."""
    DERAILS = auto()
    """The run has left the oracle's path, so nothing later can be compared."""


@dataclass(slots=True)
class Violation:
    invariant: str
    symptom: str
    sentence: str
    """What should have happened, and what did."""
    step_kind: str = "run"
    step: str | None = None
    turn: int | None = None
    """An index into the history's turns, or None for what shows only when the run is over."""
    run: int = 0
    error: str = ""
    derails: bool = False
    consequence: bool = False
    """An earlier violation may well explain this one."""
    traits: frozenset[str] = frozenset()
    """What is special about the place that went wrong, such as `at:falsy`. They count towards the bug's trigger."""
    place: str = ""
    """Tells it from others of its signature at the same step and turn, say by the iteration."""

    @property
    def effect(self) -> Effect:
        return Effect.DERAILS if self.derails else Effect.WRONG_VALUE if self.step_kind == "task" else Effect.NONE

    @property
    def mark(self) -> str:
        """What went wrong and where. Two executions of one case that have the same marks showed the same."""
        return f"{self.signature} @ {self.run} {self.turn} {self.step} {self.place}"

    @property
    def signature(self) -> Signature:
        return Signature(self.invariant, self.symptom, self.step_kind, normalise(self.error))


@dataclass(frozen=True)
class Invariant:
    name: Annotated[str, Field(pattern=r"^[\w-]+$")]
    holds_when: str
    check: Callable[[Evidence], Iterable[Violation]] | None = None
    """None for the built-in invariants, which share one pass over the history."""
    needs_any: frozenset[Feature] = frozenset()

    def __post_init__(self) -> None:
        conform(self, Invariant)

    def applies_to(self, capabilities: Capabilities) -> bool:
        return not self.needs_any or not self.needs_any.isdisjoint(capabilities.features)


_VARYING = re.compile(r"""(?<!\w)'[^']*'?|"[^"]*"?|[\[{].*|[\w.:/|#-]*\d[\w.:/|#-]*""")


def normalise(error: str) -> str:
    """An error's first line without the names, numbers and values that differ from case to case."""
    line = _VARYING.sub("_", error.strip().partition("\n")[0][:300])
    return re.sub(r"\berrors\b", "error", line)[:100]
