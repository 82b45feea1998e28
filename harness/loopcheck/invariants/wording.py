"""How sentences name a step and its place."""

from loopcheck_strategies.oracle import Occurrence, Path


def where(path: Path) -> str:
    """For example " in each1[0] > call2"."""
    parts = (name if name.startswith("call") else f"{name}[{index}]" for name, index in path)
    return f" in {' > '.join(parts)}" if path else ""


def name(occurrence: Occurrence) -> str:
    return occurrence.step.id + where(occurrence.path)


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
