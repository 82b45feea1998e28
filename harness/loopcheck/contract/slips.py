"""Finds what is wrong with the values that an adapter returns, before they can be held against its engine."""

from collections.abc import Container, Mapping, Sequence
from reprlib import repr as short
from typing import Final, get_args

from loopcheck.contract.messages import Entry, Outcome, Pending, Record, Status, Total, View

_STATUSES: Final = get_args(Status)
_LISTS: Final = (list, tuple)


def slip_in_outcome(outcome: Outcome, asks: Container[str], *, by_id: bool) -> str | None:
    if not isinstance(outcome, Outcome) or outcome.status not in _STATUSES:
        return f"returned {outcome!r}, which is not an Outcome with a status of {', '.join(_STATUSES)}"
    if not (isinstance(outcome.pending, _LISTS) and isinstance(outcome.replies, _LISTS)):
        return f"returned {outcome!r}, whose pending and replies are not both lists"
    for ask in outcome.pending:
        if not isinstance(ask, Pending):
            return f"listed {short(ask)} as pending, which is not a Pending"
        if not isinstance(ask.step, str) or ask.step not in asks:
            return f"listed {short(ask.step)} as pending, which is not the id of an ask"
        if ask.id is None and by_id:
            return f"declares 'by-id' but listed {ask.step} without an id"
    return None


def slip_in_record(record: Record) -> str | None:
    if not (isinstance(record, Record) and isinstance(record.entries, _LISTS) and isinstance(record.totals, _LISTS)):
        return f"gave {short(record)} as a record, which is not a Record with lists of entries and totals"
    if not (isinstance(record.counters, Mapping) and isinstance(record.values, Mapping)):
        return f"gave {short(record)} as a record, whose counters and values are not both dicts"
    for entry in record.entries:
        if not (isinstance(entry, Entry) and isinstance(entry.step, str) and _is_path(entry.path)):
            return f"recorded {entry!r}, which is not an Entry with a step's id and a tuple of (id, index) tuples"
    for total in record.totals:
        if not (isinstance(total, Total) and _is_path(total.path)):
            return f"recorded {total!r}, which is not a Total with a tuple of (id, index) tuples"
    return None


def slip_in_views(views: Sequence[View], asks: Container[str]) -> str | None:
    if not (isinstance(views, _LISTS) and all(isinstance(view, View) and isinstance(view.name, str) for view in views)):
        return f"gave {short(views)} as views, which is not a list of Views with names"
    for view in views:
        slip = slip_in_outcome(Outcome("paused", view.pending or ()), asks, by_id=False)
        if slip := slip or (None if view.record is None else slip_in_record(view.record)):
            return f"{slip}, in the view {view.name!r}"
    return None


def _is_path(path: object) -> bool:
    return isinstance(path, tuple) and (not path or (type(path[-1]) is tuple and len(path[-1]) == 2))
