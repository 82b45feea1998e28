"""How lanes and answers travel as text."""

import json
from collections.abc import Iterable
from typing import Final

from loopcheck_strategies.oracle import Lane
from loopcheck_strategies.values import Json, Seen

LANE_SEPARATOR: Final = " » "
FORM_FIELD: Final = "value"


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
