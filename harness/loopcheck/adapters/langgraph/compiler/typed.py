"""The typed forms in which a task's output can ride in state, as the source of `wrap` and `unwrap`.

`unwrap` gives back anything that is not exactly what `wrap` made, so a task that reads it sees a wrong value.
"""

from typing import Final

from loopcheck_strategies.case import Options

_BOXES: Final = {
    "dataclass": "@dataclass\nclass Box:\n    value: Any",
    "pydantic": "class Box(BaseModel):\n    value: Any",
    "namedtuple": "class Box(NamedTuple):\n    value: Any",
}
_STAMPS: Final = {
    "dates": "[datetime(2020, 2, 29, 1, 2, 3, 4, timezone(timedelta(hours=-3))), date(1, 1, 1), timedelta(-1, 2, 3)]",
    "enum": "Colour.RED",
    "sets": "[{1}, frozenset({2}), set(), deque([3])]",
    "scalars": '[Decimal("1.10"), UUID(int=1), b"\\xff"]',
    "tuples": "[(1, 2), {(3, 4)}]",
}
CARRIERS: Final = (*_BOXES, "messages", *_STAMPS)

_BOXED: Final = """\
def wrap(value):
    return Box(value=value)


def unwrap(held):
    return held.value if type(held) is Box else held"""
_STAMPED: Final = """\
def wrap(value):
    return {"value": value, "stamp": STAMP}


def unwrap(held):
    intact = isinstance(held, dict) and repr(held.get("stamp")) == repr(STAMP)
    return held["value"] if intact else held"""
_MESSAGES: Final = """\
def wrap(value):
    return [AIMessage("", additional_kwargs={"value": value})]


def unwrap(held):
    intact = isinstance(held, list) and held and type(held[-1]) is AIMessage
    return held[-1].additional_kwargs["value"] if intact else held"""

KEYED: Final = """\
class Keyed:
    # Lets nodes read the state as they would a dict. A field that has not been written is "unset".
    def keys(self):
        return [key for key, value in vars(self).items() if value != "unset"]

    def __getitem__(self, key):
        return getattr(self, key)

    def get(self, key, default=None):
        return self[key] if key in self.keys() else default"""


def carrier_source(options: Options) -> str:
    carrier = options["carrier"]
    if carrier in _BOXES:
        return f"{_BOXES[carrier]}\n\n\n{_BOXED}"
    if carrier == "messages":
        return _MESSAGES
    enum = "class Colour(Enum):\n    RED = 1\n\n\n" if carrier == "enum" else ""
    return f"{enum}STAMP = {_STAMPS[carrier]}\n\n\n{_STAMPED}"
