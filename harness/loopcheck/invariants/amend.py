"""The law of an amendment: it is as if a `set` stood at the ask. The oracle has the value; the run must not move."""

from loopcheck.contract.messages import Outcome
from loopcheck.execution.history import Breakdown, Turn
from loopcheck.invariants.model import Violation
from loopcheck.invariants.wording import brief
from loopcheck_strategies.actions import AmendVariable


def check_amendment(action: AmendVariable, turn: Turn) -> Violation | None:
    """The ask may have a new id, since some engines store an amendment as a new checkpoint."""
    outcome = turn.outcome
    listed = [ask.step for ask in outcome.pending] if isinstance(outcome, Outcome) else []
    if isinstance(outcome, Breakdown):
        effect = f"the engine broke down: {brief(outcome.message)}"
    elif turn.tasks or outcome.replies:
        effect = f"{turn.tasks[0].step if turn.tasks else outcome.replies[0]} ran"
    elif outcome.status != "paused":
        effect = f"the request ended as {outcome.status}" + (f": {brief(outcome.error)}" if outcome.error else "")
    elif set(listed) != {action.ask}:
        effect = f"it lists {', '.join(listed) or 'nothing'}"
    else:
        return None
    sentence = f"After {action.variable} was set, the run should still wait at {action.ask}, but {effect}."
    return Violation("asked-once", "amend-moves-run", sentence, "ask", action.ask, derails=True)
