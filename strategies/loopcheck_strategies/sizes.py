"""How large a case is, in each of the ways in which engines have limits and thresholds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Final

from loopcheck_strategies.capabilities import Capabilities, Size
from loopcheck_strategies.case import Case
from loopcheck_strategies.edits import values_in
from loopcheck_strategies.kinds import PLAIN_TEXT, kinds_in
from loopcheck_strategies.oracle import Expected
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Ask, Block, Call, Const, ForEach, Parallel, Step, Workflow

THRESHOLDS: Final[Mapping[Size, tuple[int, ...]]] = {
    "iterations": (10, 32, 100),
    "pauses": (10, 32, 100),
    "rows": (32, 100),
    "lanes": (10, 32),
    "branches": (10,),
    "calls": (10, 32),
    "variables": (10, 32, 100),
    "steps": (32,),
    "depth": (8,),
    "options": (10,),
    "text-length": (255, 4096, 65_535),
    "members": (10, 100, 1000),
    "value-depth": (8, 32),
}
"""Triggers and coverage say which of these a case is past."""


def passed(sizes: Mapping[Size, int]) -> Iterator[str]:
    """Each threshold that the sizes are past, as in `pauses>10`."""
    return (f"{name}>{bound}" for name, size in sizes.items() for bound in THRESHOLDS[name] if size > bound)


def sizes_of(case: Case, expected: Expected) -> dict[Size, int]:
    workflow = case.workflow
    steps = list(workflow.steps())
    calls = {step.id for step in steps if isinstance(step, Call)}
    entered = [path[-1] for path in expected.points if path]
    return {
        "iterations": max((index + 1 for name, index in entered if name not in calls), default=0),
        "pauses": len(expected.asks),
        "rows": len(expected.occurrences) + len(expected.effects),
        "lanes": max(map(len, map(_lanes, steps)), default=0),
        "branches": max((len(step.branches) for step in steps if isinstance(step, Parallel)), default=0),
        "calls": sum(name in calls for name, _ in entered),
        "variables": max([len(workflow.variables), *(len(sub.variables) for sub in workflow.subworkflows)]),
        "steps": len(steps),
        "depth": _depth(workflow),
        "options": max((len(step.options) for step in steps if isinstance(step, Ask)), default=0),
        **sizes_of_values(values_in(case)),
    }


def sizes_of_values(values: Iterable[Json]) -> dict[Size, int]:
    length = members = depth = 0
    level = list(values)
    while level:
        length = max([length, *(len(value) for value in level if type(value) is str)])
        containers = [value for value in level if type(value) in (list, dict)]
        members = max([members, *map(len, containers)])
        depth += bool(containers)
        level = [part for one in containers for part in (one if type(one) is list else (*one, *one.values()))]
    return {"text-length": length, "members": members, "value-depth": depth}


def odd_labels(steps: Iterable[Step]) -> Counter[str]:
    """How many lanes and options are not plain words."""
    labels = Counter[str]()
    for step in steps:
        labels["odd-lane"] += sum(not PLAIN_TEXT.fullmatch(lane) for lane in _lanes(step))
        if isinstance(step, Ask):
            labels["odd-option"] += sum(not (text.isascii() and text.isalnum()) for text in step.options)
    return +labels


def beyond_limits(case: Case, expected: Iterable[Expected], capabilities: Capabilities) -> str | None:
    """Which of the engine's declared limits the case breaks, or None."""
    for run in expected if capabilities.limits else ():
        sizes = sizes_of(case, run)
        for name, limit in capabilities.limits.items():
            if sizes[name] > limit:
                return f"it has {sizes[name]:,} as its {name}, and the limit is {limit:,}"
    if never := capabilities.never_values:
        used = {*kinds_in(values_in(case)), *odd_labels(case.workflow.steps())}
        if banned := used & never:
            return f"it has a value of the kind {min(banned)}"
    return None


def _lanes(step: Step) -> list[str]:
    return step.items.value if isinstance(step, ForEach) and step.concurrent and isinstance(step.items, Const) else []


def _depth(workflow: Workflow) -> int:
    of_sub: dict[str, int] = {}

    def depth(block: Block) -> int:
        called = [of_sub[step.workflow] for step in block if isinstance(step, Call)]
        return 1 + max([*called, *(depth(inner) for step in block for inner in step.blocks)], default=-1)

    for sub in workflow.subworkflows:
        of_sub[sub.name] = depth(sub.body)
    return depth(workflow.body)
