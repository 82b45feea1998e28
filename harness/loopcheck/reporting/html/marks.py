"""Where in the workflow a finding paused, and where it left the oracle's path."""

from loopcheck.contract.messages import Outcome
from loopcheck.diagnosis.finding import Finding
from loopcheck.reporting.html.drawing import END, START


def marks(finding: Finding) -> dict[str, list[str]]:
    found = {step: ["pause"] for step in _pauses(finding)}
    found.setdefault(_divergence(finding), []).append("diverges")
    return found


def _pauses(finding: Finding) -> list[str]:
    """The asks answered on the way to the divergence or, if there are none, those listed at it."""
    violation, history = finding.violation, finding.examination.evidence.history
    turns = history.turns if violation.turn is None else history.turns[: violation.turn + 1]
    if answered := [sent.step for turn in turns for sent in turn.request.deliveries]:
        return answered
    last = turns[-1].outcome
    return [ask.step for ask in last.pending] if isinstance(last, Outcome) else []


def _divergence(finding: Finding) -> str:
    """A violation that names no step, such as a crash, belongs to the request that brought it about."""
    violation = finding.violation
    if violation.step and any(step.id == violation.step for step in finding.case.workflow.steps()):
        return violation.step
    if violation.turn is None:
        return END
    deliveries = finding.examination.evidence.history.turns[violation.turn].request.deliveries
    return deliveries[0].step if deliveries else START
