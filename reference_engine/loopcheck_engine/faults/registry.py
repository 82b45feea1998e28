"""The list of faults, and how any of them combine into one set of seams."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from ..seams import CORRECT, Seams

Mixin = TypeVar("Mixin", bound=type)


@dataclass(frozen=True)
class Fault:
    name: str
    description: str
    invariant: str
    """The invariant that it breaks first."""
    fault_class: str
    mixins: tuple[type, ...]
    """Subclasses of the seams that it overrides."""


FAULTS: dict[str, Fault] = {}

FASTGPT_DEFECTS = {
    "F1": "falsy-outputs-dropped",
    "F2": "parallel-ask-dropped",
    "F3": "join-before-answer",
    "F4": "input-array-reread",
    "F5": "stale-resume-state",
    "F6": "detail-row-id-reused",
    "F7": "pause-commits-state",
    "F8": "child-state-lost",
    "F9": "loop-output-stale",
    "F10": "missing-variable-becomes-null",
}
GROUPS = {"fastgpt-4.16": tuple(FASTGPT_DEFECTS.values())}


def fault(name: str, invariant: str, fault_class: str, *also: type) -> Callable[[Mixin], Mixin]:
    """Register a subclass of a seam as a fault, described by its docstring. `also` overrides further seams."""

    def register(mixin: Mixin) -> Mixin:
        FAULTS[name] = Fault(name, (mixin.__doc__ or "").partition("\n")[0], invariant, fault_class, (mixin, *also))
        return mixin

    return register


def with_faults(*names: str) -> Seams:
    """Seams for `Engine(seams=...)` with these faults or groups. Raises `ValueError` for an unknown name."""
    if not names:
        return CORRECT
    return Seams(**{part: seam() for part, seam in _seam_classes(_expand(names)).items()})


def _expand(names: Iterable[str]) -> frozenset[str]:
    expanded = frozenset(member for name in names for member in GROUPS.get(name, (name,)))
    if unknown := sorted(expanded - FAULTS.keys()):
        raise ValueError(f"unknown fault {unknown[0]!r}; the faults are: {', '.join([*FAULTS, *GROUPS])}")
    return expanded


@cache
def _seam_classes(names: frozenset[str]) -> dict[str, type]:
    mixins = [mixin for name in sorted(names) for mixin in FAULTS[name].mixins]
    classes = {}
    for part in Seams.__dataclass_fields__:
        base = type(getattr(CORRECT, part))
        classes[part] = type(base.__name__, (*[mixin for mixin in mixins if issubclass(mixin, base)], base), {})
    return classes
