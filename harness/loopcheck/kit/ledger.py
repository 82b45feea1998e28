"""A record from the rows that `Hooks.note` left in the engine's state."""

from collections import Counter
from collections.abc import Iterable, Sequence

from loopcheck.contract.messages import Entry, Record, Total
from loopcheck_strategies.oracle import Path
from loopcheck_strategies.values import Json


def record_from(ledger: Iterable[Sequence[Json]]) -> Record:
    """Each row is `[step, path, points]`. Its points count for its own path and for each one around it."""
    entries = []
    totals = Counter[Path]({(): 0})
    for step, parts, points in ledger:
        path = tuple((container, index) for container, index in parts)
        entries.append(Entry(step, path))
        totals.update({path[:depth]: points for depth in range(len(path) + 1)})
    return Record(entries, [Total(path, points) for path, points in totals.items()])
