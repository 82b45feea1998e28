"""Names the way in which a task saw a wrong value."""

from loopcheck.execution.actions.old_save import OTHER_ANSWER
from loopcheck.execution.actions.stray import STRAY_ANSWER
from loopcheck.invariants.differences import first_difference
from loopcheck.invariants.model import Violation
from loopcheck.invariants.wording import name, shown
from loopcheck_strategies.oracle import Expected, Occurrence
from loopcheck_strategies.pseudocode import spell
from loopcheck_strategies.values import MISSING, Seen, holds_falsy, same
from loopcheck_strategies.workflow import Task


def wrong_value(expected: Expected, occurrence: Occurrence, slot: int, got: Seen) -> Violation:
    assert isinstance(occurrence.step, Task)
    ref = occurrence.step.reads[slot]
    invariant, symptom, origin = "variable-preserved", "lost" if got is MISSING or got is None else "changed", ""
    # Only text is unique enough to say where a value came from.
    if isinstance(got, str) and got:
        answered = next((ask for ask in expected.asks if same(ask.output, got)), None)
        sibling = next((other for other in _siblings(expected, occurrence) if same(other.saw[slot], got)), None)
        if got == STRAY_ANSWER:
            invariant, symptom, origin = "answer-once", "stray-answer-used", ", which was sent when it was not wanted"
        elif got == OTHER_ANSWER:
            invariant, symptom, origin = "asked-once", "other-branch-answer", ", which another branch of the run got"
        elif answered and any(ask.step.id == ref.name for ask in expected.asks):
            invariant, symptom, origin = "asked-once", "wrong-answer", f", the answer to {name(answered)}"
        elif sibling:
            invariant, symptom, origin = "run-isolation", "sibling-value", f", which belongs to {name(sibling)}"
    wanted = occurrence.saw[slot]
    difference = first_difference(wanted, got)
    sentence = f"{name(occurrence)} should have seen {spell(ref)} = {shown(wanted)}, but saw {shown(got)}{origin}"
    sentence += f": {difference}." if difference else "."
    traits = {f"at:{ref.source}", *(["at:falsy"] if holds_falsy(occurrence.saw[slot]) else [])}
    return Violation(
        invariant,
        symptom,
        sentence,
        "task",
        occurrence.step.id,
        traits=frozenset(traits),
        place=f"{occurrence.order}.{slot}",
    )


def _siblings(expected: Expected, occurrence: Occurrence) -> list[Occurrence]:
    return [
        other for other in expected.occurrences if other.step.id == occurrence.step.id and other.lane != occurrence.lane
    ]
