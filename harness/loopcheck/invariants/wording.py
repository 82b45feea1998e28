"""How sentences name a step and its place."""

from loopcheck_strategies.oracle import Occurrence, Path

_MAX_ERROR = 240


def where(path: Path) -> str:
    """For example " in each1[0] > call2"."""
    parts = (name if name.startswith("call") else f"{name}[{index}]" for name, index in path)
    return f" in {' > '.join(parts)}" if path else ""


def name(occurrence: Occurrence) -> str:
    return occurrence.step.id + where(occurrence.path)


def brief(error: str | None) -> str:
    """An engine's error, cut down to fit in a sentence."""
    line, *rest = (error or "no message").strip().splitlines() or ["no message"]
    return line[:_MAX_ERROR] + (" ..." if rest or len(line) > _MAX_ERROR else "")


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
