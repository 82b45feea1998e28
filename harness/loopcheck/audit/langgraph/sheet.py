"""What the human and the models said in the first unpaused run, so that they say the same in every other."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Final, NamedTuple

ID: Final = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-z])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,}(?![0-9a-z])", re.I
)


class Said(NamedTuple):
    prompt: str
    """A digest."""
    ids: tuple[str, ...]
    value: bytes


def digest(prompt: object) -> str:
    return hashlib.sha256(ascii(prompt).encode()).hexdigest()[:16]


@dataclass
class Sheet:
    unused: dict[str, list[Said]] = field(default_factory=dict)
    """By place."""
    used: dict[tuple[object, ...], bytes] = field(default_factory=dict)
    last: bytes = b""

    def copy(self) -> "Sheet":
        return Sheet({place: list(said) for place, said in self.unused.items()}, {}, self.last)

    def note(self, place: str, prompt: object, value: bytes) -> None:
        self.unused.setdefault(place, []).append(Said(digest(prompt), _ids(prompt), value))
        self.last = value

    def take(self, place: str, prompt: object, occasion: tuple[object, ...]) -> bytes | None:
        """What was said to this prompt there, or else the next thing said there. An occasion gets the same again."""
        if occasion not in self.used:
            if not (waiting := self.unused.get(place)):
                return None
            wanted = digest(prompt)
            said = waiting.pop(next((number for number, said in enumerate(waiting) if said.prompt == wanted), 0))
            self.used[occasion] = said.value if said.prompt == wanted else _with_ids(said, _ids(prompt))
        return self.used[occasion]


def _ids(prompt: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ID.findall(ascii(prompt))))


def _with_ids(said: Said, ids: tuple[str, ...]) -> bytes:
    """A reply that quotes an id from its prompt must quote this run's. Equal lengths keep the pickle whole."""
    value = said.value
    for old, new in zip(said.ids, ids, strict=True) if len(ids) == len(said.ids) else ():
        if len(old) == len(new):
            value = value.replace(old.encode(), new.encode())
    return value
