"""How lanes and answers travel as text."""

import json
from collections.abc import Iterable
from typing import Final

from loopcheck.errors import UsageError
from loopcheck_strategies.oracle import Lane
from loopcheck_strategies.values import Json, Seen
from loopcheck_strategies.workflow import Const, ForEach

LANE_SEPARATOR: Final = " » "
FORM_FIELD: Final = "value"


def check_lane_items(loop: ForEach) -> None:
    """An ask spells out its lane through a template, which would change such an item."""
    for item in loop.items.value if isinstance(loop.items, Const) else ():
        if "{{" in item or LANE_SEPARATOR.strip() in item:
            raise UsageError(f"FastGPT's format cannot tell the iterations of {loop.id} apart by the item {item!r}")


def lane_in(description: str) -> Lane:
    """The lane that an ask's description spells out."""
    return tuple(description.split(LANE_SEPARATOR)) if description else ()


def lane_of(parts: Iterable[Seen]) -> Lane:
    """The lane in the values of a task's lane references. The first may be all of the caller's lane."""
    return lane_in(LANE_SEPARATOR.join(map(str, parts)))


def message(value: Json, *, select: bool) -> str:
    """The chat message that answers an ask."""
    if select and type(value) is str:
        return value
    return f'{{"{FORM_FIELD}": {json.dumps(value)}}}'
