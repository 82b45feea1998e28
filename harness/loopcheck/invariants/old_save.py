"""The law of an old save: an answer to it is refused or changes nothing, unless the engine forks there.

A fork is followed like any answer, as though the abandoned branch had never run.
"""

from loopcheck.contract.messages import Outcome
from loopcheck.execution.history import Turn
from loopcheck.invariants.model import Violation
from loopcheck.invariants.stray import effect_of


def check_stale(turn: Turn, before: Outcome) -> Violation | None:
    effect, step = effect_of(turn, before), turn.request.deliveries[0].step
    if effect is None:
        return None
    sentence = f"The answer to {step} at an old save should have been refused, but {effect}."
    return Violation("answer-once", "old-save-accepted", sentence, "ask", step, derails=True)
