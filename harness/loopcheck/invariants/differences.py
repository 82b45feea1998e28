"""Points at the first difference between two values that are too long to compare by eye."""

from itertools import takewhile
from typing import Final

from loopcheck.invariants.wording import shown
from loopcheck_strategies.values import Seen, same, show

_READABLE_LENGTH: Final = 20


def first_difference(wanted: Seen, got: Seen) -> str:
    """Empty where the two values speak for themselves."""
    alike = isinstance(wanted, str | list | dict) and type(wanted) is type(got) and wanted and got
    if not alike or len(show(wanted)) <= _READABLE_LENGTH or same(wanted, got):
        return ""
    if isinstance(wanted, str) and isinstance(got, str):
        return _in_text(wanted, got)
    from deepdiff import DeepDiff  # slow to load, and most runs never need it

    report = DeepDiff(wanted, got, view="tree", zip_ordered_iterables=True, threshold_to_diff_deeper=0)
    changes = [(level.path(output_format="list"), kind, level) for kind, levels in report.items() for level in levels]
    if not changes:
        return ""
    path, kind, level = min(changes, key=lambda change: [(isinstance(key, str), key) for key in change[0]])
    place = "".join(f"[{shown(key)}]" for key in path)
    if kind.endswith("_removed"):
        return f"{place} is missing"
    if kind.endswith("_added"):
        return f"{place} is extra"
    inner = first_difference(level.t1, level.t2)
    return f"in {place}, {inner}" if inner else f"{place} is {shown(level.t2)}, not {shown(level.t1)}"


def _in_text(wanted: str, got: str) -> str:
    at = sum(1 for _ in takewhile(bool, map(str.__eq__, wanted, got)))
    if at == len(got):
        return f"it ends after {at:,} of {len(wanted):,} characters"
    if at == len(wanted):
        return f"it goes on after the last of {at:,} characters"
    return f"character {at + 1:,} is {show(got[at])}, not {show(wanted[at])}"
