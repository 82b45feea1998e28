"""Compares plain values, leaving out what differs between unpaused runs by itself."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple, TypeAlias

from loopcheck.audit.langgraph.records import ITEMS, TYPE, Plain
from loopcheck.audit.langgraph.sheet import ID

Path: TypeAlias = tuple[str | int, ...]

ABSENT: Final = {TYPE: "nothing"}
_WIDTH: Final = 400
_WORDS: Final = re.compile(r"[\w.:+-]+|\S")
_CLOCK: Final = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|20\d{6}[T_-]?\d{6}|"
    r"(?P<epoch>(?<![\d.])\d{10})(?:\d{3}){0,3}(?:\.\d+)?(?!\d)"
)
_DAY: Final = 86_400


class Difference(NamedTuple):
    path: Path
    expected: Plain
    actual: Plain


def differences(controls: Sequence[Plain], actual: Plain, path: Path = ()) -> Iterator[Difference]:
    """Where `actual` departs from what all the controls agree on."""
    first = controls[0]
    if actual in controls:
        return
    if any(_kind(control) != _kind(first) for control in controls):
        return
    if _kind(actual) != _kind(first):
        yield Difference(path, first, actual)
    elif isinstance(first, dict):
        yield from _in_dicts(controls, actual, path)
    elif isinstance(first, list):
        yield from _in_lists(controls, actual, path)
    elif all(control == first for control in controls) or (isinstance(first, str) and _texts_differ(controls, actual)):
        yield Difference(path, first, actual)


def _kind(value: Plain) -> object:
    return ("dict", value.get(TYPE)) if isinstance(value, dict) else float if type(value) is int else type(value)


def _in_dicts(controls: Sequence[Plain], actual: Plain, path: Path) -> Iterator[Difference]:
    steady = [key for key in controls[0] if all(key in control for control in controls)]
    for key in steady:
        yield from differences([control[key] for control in controls], actual.get(key, ABSENT), (*path, key))
    *others, extra = [[key for key in one if key not in steady] for one in (*controls, actual)]
    if not any(others):
        yield from (Difference((*path, key), ABSENT, actual[key]) for key in extra)
    else:  # their keys are ids
        values = [[control[key] for key in keys] for control, keys in zip(controls, others, strict=True)]
        yield from differences(values, [actual[key] for key in extra], path)


def _in_lists(controls: Sequence[Plain], actual: Plain, path: Path) -> Iterator[Difference]:
    if len({len(control) for control in controls}) > 1:
        return
    if len(actual) != len(controls[0]):
        yield Difference(path, controls[0], actual)
        return
    orders = {tuple(map(blurred, control)) for control in controls}
    if len(orders) > 1 and len({tuple(sorted(order)) for order in orders}) == 1:  # only their order is unsteady
        controls, actual = [sorted(control, key=blurred) for control in controls], sorted(actual, key=blurred)
    for number, item in enumerate(actual):
        yield from differences([control[number] for control in controls], item, (*path, number))


def _texts_differ(controls: Sequence[str], actual: str) -> bool:
    """Word by word, so that an id in a text does not hide the rest of it."""
    words, found = [_WORDS.findall(control) for control in controls], _WORDS.findall(actual)
    if len({len(one) for one in words}) > 1 or (sorted(found) in map(sorted, words) and words[0] != words[-1]):
        return False
    return len(found) != len(words[0]) or any(
        set(column[1:]) != {column[0]} and len(set(column[1:])) == 1 for column in zip(found, *words, strict=True)
    )


def unsteady(controls: Sequence[Plain], path: Path = ()) -> Iterator[tuple[Path, bool]]:
    """Each leaf, and whether the controls differ in it by more than ids, clocks and order."""
    first = controls[0]
    if isinstance(first, dict) and all(isinstance(one, dict) and one.keys() == first.keys() for one in controls):
        for key in first.keys() - {TYPE}:
            yield from unsteady([one[key] for one in controls], (*path, key))
    elif isinstance(first, list) and all(isinstance(one, list) and len(one) == len(first) for one in controls):
        ordered = [sorted(one, key=blurred) for one in controls]
        rows = ordered if len(set(map(blurred, ordered))) == 1 else controls
        for number in range(len(first)):
            yield from unsteady([one[number] for one in rows], (*path, number))
    else:
        yield path, len(set(map(blurred, controls))) > 1


def without_clocks(text: str) -> str:
    def hidden(found: re.Match[str]) -> str:
        return "<clock>" if not found["epoch"] or abs(int(found["epoch"]) - time.time()) < _DAY else found[0]

    return _CLOCK.sub(hidden, text)


def blurred(value: Plain) -> str:
    """As text, without its ids and clocks."""
    return ID.sub("<id>", without_clocks(json.dumps(value)))


def show(value: Plain) -> str:
    text = _shown(value)
    return (
        text if len(text) <= _WIDTH else f"{text[:_WIDTH].rpartition(' ')[0]} …"
    )  # by words: half a secret is not found


def _shown(value: Plain) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if TYPE not in value:
        return "{" + ", ".join(f"{_shown(key)}: {_shown(item)}" for key, item in value.items()) + "}"
    fields = [_shown(item) if key == ITEMS else f"{key}={_shown(item)}" for key, item in value.items() if key != TYPE]
    return f"{value[TYPE]}({', '.join(fields)})" if fields else str(value[TYPE])


def show_path(path: Path) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path if part != ITEMS).lstrip(".")


def contrast(difference: Difference) -> str:
    """As in `is 2 instead of 1`. Of two long values, it shows the part where they first differ."""
    _, expected, actual = difference
    if isinstance(expected, list) and isinstance(actual, list) and len(_shown(expected) + _shown(actual)) > _WIDTH:
        return f"has {len(actual)} items instead of {len(expected)}"
    if isinstance(expected, str) and isinstance(actual, str) and len(expected + actual) > _WIDTH:
        start = next(
            (at for at, (one, other) in enumerate(zip(expected, actual, strict=False)) if one != other),
            min(len(expected), len(actual)),
        )
        if (start := expected.rfind(" ", 0, max(start - 40, 0))) > 0:
            expected, actual = f"…{expected[start:]}", f"…{actual[start:]}"
    return f"is {show(actual)} instead of {show(expected)}"
