"""The law of overlapping requests: the result is that of some serial order, or one is cleanly refused.

The accepted answers and the tasks of both are then followed as one request, so each task must run just once.
"""

from loopcheck.contract.messages import Outcome
from loopcheck.execution.history import Turn
from loopcheck.invariants.model import Violation
from loopcheck.invariants.wording import brief


def check_overlap(turn: Turn) -> Violation | None:
    step = turn.request.deliveries[0].step
    ends = [rival.outcome for rival in turn.rivals]
    if ends and all(end.status == "refused" for end in ends):
        sentence = (
            f"One of two overlapping answers should have been taken, but both were refused: {brief(ends[0].error)}"
        )
        return Violation("asked-once", "both-refused", sentence, "ask", step, derails=True)
    for end in ends:
        if end.status == "failed" and isinstance(turn.outcome, Outcome) and turn.outcome.status != "failed":
            sentence = f"An overlapping answer should have been taken or refused, but failed: {brief(end.error)}"
            return Violation(
                "right-ending", "overlap-failed", sentence, "ask", step, error=end.error or "", derails=True
            )
    return None
