"""The law of a stray answer: it is refused, or it changes nothing."""

from collections import Counter

from loopcheck.contract.messages import Outcome, distinct
from loopcheck.execution.history import Breakdown, Turn
from loopcheck.invariants.model import Violation
from loopcheck.invariants.wording import at, brief
from loopcheck_strategies.actions import SendStray
from loopcheck_strategies.oracle import Lane


def effect_of(turn: Turn, before: Outcome) -> str | None:
    """What a request did, if it was neither cleanly refused nor ignored."""
    outcome = turn.outcome
    if isinstance(outcome, Breakdown):
        return f"the engine broke down: {brief(outcome.message)}"
    if turn.tasks or outcome.replies:
        return f"{turn.tasks[0].step if turn.tasks else outcome.replies[0]} ran"
    if outcome.status != "refused" and _state(outcome) != _state(before):
        return _change(before, outcome)
    return None


def check_stray(action: SendStray, turn: Turn, before: Outcome) -> Violation | None:
    effect, step = effect_of(turn, before), turn.request.deliveries[0].step
    if effect is None:
        return None
    if action.how == "ambiguous":
        symptom, what = "ambiguous-answer-taken", "A bare answer to several open asks"
    else:
        symptom, what = "answer-taken-again", f"The {'repeated' if action.how == 'repeat' else 'late'} answer to {step}"
    sentence = f"{what} should have changed nothing, but {effect}."
    return Violation("answer-once", symptom, sentence, "ask", step, derails=True)


def _change(before: Outcome, after: Outcome) -> str:
    if after.status != before.status:
        listed = ", ".join(ask.step for ask in after.pending)
        return (
            f"the run is now {after.status}" + (f" at {listed}" if listed else "") + f", where it was {before.status}"
        )
    old, new = (Counter(at(ask.step, ask.lane) for ask in distinct(side.pending)) for side in (before, after))
    changes = [f"{ask} is no longer open" for ask in old - new] + [f"{ask} is now open" for ask in new - old]
    if not changes:
        renamed = next(ask for ask in after.pending if ask not in before.pending)
        return f"{at(renamed.step, renamed.lane)} is now open under another id"
    return " and ".join(changes)


def _state(outcome: Outcome) -> tuple[str, set[tuple[str, Lane, str | None]]]:
    return outcome.status, {(ask.step, ask.lane, ask.id) for ask in outcome.pending}
