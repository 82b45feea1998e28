"""How sentences name a step and its place."""

from loopcheck.redaction import SHORTEST_SECRET, redacted
from loopcheck_strategies.oracle import Lane, Occurrence, Path
from loopcheck_strategies.values import Seen, show

_MAX_ERROR = 240
_MAX_VALUE = 120


def where(path: Path) -> str:
    """For example " in each1[0] > call2"."""
    parts = (name if name.startswith("call") else f"{name}[{index}]" for name, index in path)
    return f" in {' > '.join(parts)}" if path else ""


def name(occurrence: Occurrence) -> str:
    return occurrence.step.id + where(occurrence.path)


def at(step: str, lane: Lane) -> str:
    return f"{step}@{'/'.join(lane)}" if lane else step


def shown(value: Seen) -> str:
    """A value, cut down to fit in a sentence."""
    text = show(value)
    text = redacted(text[: 100 * _MAX_VALUE]) if len(text) >= SHORTEST_SECRET else text
    return text if len(text) <= _MAX_VALUE else f"{text[:_MAX_VALUE]}…"


def brief(error: str | None) -> str:
    """An engine's error, cut down to fit in a sentence."""
    line, *rest = redacted(error or "no message").strip().splitlines() or ["no message"]
    return line[:_MAX_ERROR] + (" ..." if rest or len(line) > _MAX_ERROR else "")


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
