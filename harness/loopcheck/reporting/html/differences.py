"""Points at the difference between two values that are too long to compare by eye."""

from typing import Final

from loopcheck_strategies.values import Seen, same, show

_READABLE_LENGTH: Final = 16
_MAX_CHANGES: Final = 3


def explain(wanted: Seen, got: Seen, one_number_type: bool) -> str:
    """Empty where the two values speak for themselves."""
    alike = isinstance(wanted, list | dict) and type(wanted) is type(got) and wanted and got
    if not alike or len(show(wanted)) <= _READABLE_LENGTH or same(wanted, got, one_number_type=one_number_type):
        return ""
    from deepdiff import DeepDiff

    difference = DeepDiff(wanted, got, view="tree", zip_ordered_iterables=True, threshold_to_diff_deeper=0)
    changes = []
    for kind, levels in difference.items():
        for level in levels:
            place = "".join(f"[{show(key)}]" for key in level.path(output_format="list"))
            if kind.endswith("_removed"):
                changes.append(f"{place} is missing")
            elif kind.endswith("_added"):
                changes.append(f"{place} is extra")
            elif not same(level.t1, level.t2, one_number_type=one_number_type):
                changes.append(f"{place} is {show(level.t2)}, not {show(level.t1)}")
    return ", ".join(changes[:_MAX_CHANGES]) + (", …" if len(changes) > _MAX_CHANGES else "")
