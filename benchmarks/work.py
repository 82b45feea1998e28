"""What is timed, and the checks that every contender does the same work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Final, NamedTuple, Protocol

ITERATIONS: Final = 100
BODY_NODES: Final = 5
NODES: Final = ITERATIONS * BODY_NODES
AGAIN: Final = "again"
STOP: Final = "stop"

_seen: list[int] = []


@dataclass(frozen=True)
class Work:
    """A call whose result has been checked. Its time is reported per unit: a node, a cycle, a row or a case."""

    run: Callable[[], object]
    units: int = 1
    facts: dict[str, float] = field(default_factory=dict)


def bump(n: int) -> int:
    """The body of every trivial node. What it saw is kept outside the engine."""
    _seen.append(n)
    return n + 1


def dispatching(start: Callable[[], object], sees: Iterable[int] = range(NODES), nodes: int = NODES) -> Work:
    """A whole run, whose `bump` nodes must see exactly `sees`."""

    def run() -> None:
        start()
        _seen.clear()

    _seen.clear()
    start()
    assert _seen == list(sees), "the nodes did not see the expected values"
    _seen.clear()
    return Work(run, nodes)


class Ended(NamedTuple):
    iterations: int
    answer: str


class Conversation(Protocol):
    """A loop that asks once in each iteration, until the answer is `STOP`. It keeps nothing of a run but the text."""

    def paused_at(self, iteration: int) -> str: ...

    def cycle(self, saved: str, answer: str) -> str | Ended:
        """Restore, deliver the answer, run to the next pause, and serialise."""


def resuming(conversation: Conversation, iteration: int) -> Work:
    saved = conversation.paused_at(iteration)
    later = conversation.cycle(saved, AGAIN)
    assert isinstance(later, str), "the run did not pause again"
    # Going back to the earlier text shows that the text alone holds the run.
    for text, iterations in ((later, iteration + 1), (saved, iteration), (later, iteration + 1)):
        assert conversation.cycle(text, STOP) == Ended(iterations, STOP), "the run did not go on from its text"
    return Work(lambda: conversation.cycle(saved, AGAIN), facts={"bytes": len(saved.encode())})


def answer_until(conversation: Conversation, first_pause: str, iteration: int) -> str:
    saved: str | Ended = first_pause
    for _ in range(iteration - 1):
        saved = conversation.cycle(str(saved), AGAIN)
    assert isinstance(saved, str), "the run ended early"
    return saved
