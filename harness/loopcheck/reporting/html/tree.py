"""Two detail trees as one table, so that what belongs together stands side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Final, NamedTuple

from loopcheck.text import counted
from loopcheck_strategies.oracle import Path
from loopcheck_strategies.workflow import Workflow

_MAX_ROWS: Final = 30
_CONTEXT: Final = 2


class Pair(NamedTuple):
    """One step or figure on both sides. None is a side that lacks it."""

    path: Path
    step: str
    expected: str | None
    actual: str | None
    differs: bool
    note: str = ""


class Row(NamedTuple):
    depth: int
    expected: str | None
    actual: str | None
    differs: bool = False
    note: str = ""
    kind: str = "leaf"


@dataclass
class _Group:
    """An iteration or a call."""

    step: str
    label: str
    members: list["Pair | _Group"] = field(default_factory=list)
    expected: bool = False
    actual: bool = False


def rows(workflow: Workflow, pairs: Iterable[Pair]) -> list[Row]:
    """In the workflow's order. What is no step, such as a total, comes last in its group."""
    steps = list(workflow.steps())
    calls = {step.id for step in steps if step.kind == "call"}
    groups: dict[Path, _Group] = {(): _Group("", "")}
    for pair in pairs:
        for depth, (name, index) in enumerate(pair.path, 1):
            path = pair.path[:depth]
            if path not in groups:
                groups[path] = _Group(name, name if name in calls else f"{name}[{index}]")
                groups[path[:-1]].members.append(groups[path])
            groups[path].expected |= pair.expected is not None
            groups[path].actual |= pair.actual is not None
        groups[pair.path].members.append(pair)
    return _abridged(list(_flatten(groups[()], {step.id: at for at, step in enumerate(steps)}, 0)))


def _flatten(group: _Group, positions: dict[str, int], depth: int) -> Iterator[Row]:
    for member in sorted(group.members, key=lambda member: positions.get(member.step, len(positions))):
        if isinstance(member, Pair):
            yield Row(depth, member.expected, member.actual, member.differs, member.note)
        else:
            expected, actual = (member.label if side else None for side in (member.expected, member.actual))
            yield Row(depth, expected, actual, expected != actual, kind="group")
            yield from _flatten(member, positions, depth + 1)


def _abridged(table: Sequence[Row]) -> list[Row]:
    """Of a long table, the first differences with their neighbours and the groups that hold them."""
    if len(table) <= _MAX_ROWS:
        return list(table)
    shown = set(range(_CONTEXT))
    holders: list[int] = []
    for at, row in enumerate(table):
        holders[row.depth :] = [at]
        if row.differs and len(shown) < _MAX_ROWS:
            shown.update(holders, range(at - _CONTEXT, at + _CONTEXT + 1))
    kept: list[Row] = []
    for is_shown, run in groupby(enumerate(table), lambda numbered: numbered[0] in shown):
        stretch = [row for _, row in run]
        kept += stretch if is_shown else [Row(0, None, None, note=counted(len(stretch), "more row"), kind="gap")]
    return kept
