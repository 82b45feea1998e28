"""What a client keeps of a thread, beside its checkpoints."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from loopcheck.adapters.langgraph.labels import Label


@dataclass
class ThreadNotes:
    """What the client remembers of a run."""

    open: dict[str, Label] = field(default_factory=dict)
    first_ids: dict[Hashable, str] = field(default_factory=dict)
    """The id of the first ask of each task that can raise several."""
    streamed: list[Label] | None = field(default_factory=list)
    """None after a crash, whose stream may have told of more or less than was stored."""
    visits: list[str] = field(default_factory=list)
    """Each run of a node whose tools change their order."""

    def would_answer_next_ask(self, key: str) -> bool:
        return bool(self.open) and key not in self.open and id_in(key) in self.first_ids.values()


def id_in(key: str) -> str:
    """A client may tell asks apart by id and value, but sends back only the id."""
    return key.partition(" ")[0]
