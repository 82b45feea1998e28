"""Reads a run's record from the `ledger` channel, to which each task and ask of a pure graph appends its label."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from loopcheck.adapters.langgraph.labels import Label, LabelParts, Labels
from loopcheck.contract.messages import Entry, Record, Total
from loopcheck_strategies.oracle import Path
from loopcheck_strategies.workflow import Interview, Task


def node_of(step: str, labels: Labels) -> str:
    interviews = (other for other in labels.steps.values() if isinstance(other, Interview))
    return next((other.id for other in interviews if any(ask.id == step for ask in other.body)), step)


def own_entries(updates: Iterable[dict[str, Any]], labels: Labels) -> list[Label]:
    """The entries that nodes made themselves, without those that a subgraph's node passes on."""
    return [
        entry
        for update in updates
        if not update.get("__metadata__", {}).get("cached")
        for node, writes in update.items()
        if isinstance(writes, dict)
        for entry in writes.get("ledger") or ()
        if node_of(LabelParts.of(entry).step, labels) == node
    ]


def failed_subgraphs(rows: Iterable[Any]) -> list[dict[str, Any]]:
    """The last values of each, from a thread's checkpoints. A subgraph that raises hands its parent nothing."""
    last: dict[str, Any] = {}
    for row in rows:
        last.setdefault(row.config["configurable"]["checkpoint_ns"], row)
    return [
        row.checkpoint["channel_values"]
        for namespace, row in last.items()
        if namespace and any(name == "__error__" and "Failure" in str(it) for _, name, it in row.pending_writes)
    ]


def record_of(entries: Sequence[Label], ledger: Sequence[Label], labels: Labels) -> Record:
    """The points always come from the stored `ledger`, while `entries` may come from the stream."""
    points = Counter[Path]({(): 0})
    for label in ledger:
        step, path = labels.steps.get(LabelParts.of(label).step), labels.path(label)
        for depth in range(len(path) + 1):
            points[path[:depth]] += step.points if isinstance(step, Task) else 0
    return Record(
        [Entry(LabelParts.of(label).step, labels.path(label)) for label in entries],
        [Total(path, total) for path, total in points.items()],
    )
