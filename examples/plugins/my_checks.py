"""One of each thing that can be plugged into loopcheck."""

from collections.abc import Iterator

from loopcheck import Builder, Evidence, Invariant, Outcome, Profile, StepMaker, Violation
from loopcheck_strategies.workflow import Ask, Block, Ref, Task


def review_twice(builder: Builder, room: int) -> Block:
    """Draft, ask two people, then publish with all three values."""
    draft = Task(builder.step_id("task"))
    first, second = Ask(builder.step_id("ask")), Ask(builder.step_id("ask"))
    reads = tuple(Ref("output", step.id) for step in (draft, first, second))
    return draft, first, second, Task(builder.step_id("task"), reads)


reviews = Profile().with_makers(StepMaker(review_twice, weight=6, min_room=4))

big_numbers = Profile().with_pool("big-numbers", 2**53 - 1, -(2**31), 1e-7)

deep_loops = Profile(
    max_steps=30,
    max_depth=6,
    always=frozenset({"repeat", "stop"}),
    never=frozenset({"parallel", "concurrent"}),
)


def too_many_open_asks(evidence: Evidence) -> Iterator[Violation]:
    for number, turn in enumerate(evidence.history.turns):
        if isinstance(turn.outcome, Outcome) and len(turn.outcome.pending) > 2:
            sentence = f"At most 2 asks should be open at once, but {len(turn.outcome.pending)} are."
            yield Violation("small-inbox", "too-many-asks", sentence, turn=number)
            return


small_inbox = Invariant("small-inbox", "nobody faces more than two asks at once", too_many_open_asks)
