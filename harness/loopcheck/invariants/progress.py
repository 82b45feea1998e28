"""How far a run that stayed on the oracle's path had come after each of its requests."""

from collections import Counter
from collections.abc import Iterator

from loopcheck.contract.messages import Outcome, Pending
from loopcheck.invariants.model import Evidence
from loopcheck_strategies.actions import AnswerAsk, RestoreEngine, SendStray
from loopcheck_strategies.oracle import Expected, Lane, Occurrence


class Progress:
    def __init__(self, expected: Expected) -> None:
        self.expected = expected
        self.turn = 0
        self.replies: list[str] = []
        self.pending: list[Pending] = []
        self.finished: dict[int, Occurrence] = {}
        """The tasks that have run and the asks that have their answers, by `order`."""
        self._counts = Counter[tuple[str, Lane]]()

    def next_at(self, step: str, lane: Lane) -> Occurrence:
        return self.expected.by_place[step, lane][self._counts[step, lane]]

    def finish(self, step: str, lane: Lane) -> None:
        occurrence = self.next_at(step, lane)
        self.finished[occurrence.order] = occurrence
        self._counts[step, lane] += 1

    def unanswered_among(self, orders: tuple[int, ...]) -> Occurrence | None:
        """An ask without an answer that is one of these occurrences, or comes before one."""
        waiting, seen = list(orders), set[int]()
        while waiting:
            if (order := waiting.pop()) in self.finished or order in seen:
                continue
            seen.add(order)
            occurrence = self.expected.occurrences[order]
            if occurrence.step.kind == "ask":
                return occurrence
            waiting += occurrence.after
        return None


def progress_of(evidence: Evidence, run: int) -> Iterator[Progress]:
    """One object, brought up to each turn. It ends at an action after which steps may rightly repeat."""
    progress = Progress(evidence.expected[run])
    for progress.turn, turn in enumerate(evidence.history.turns):
        request, outcome = turn.request, turn.outcome
        if request.run != run:
            continue
        if not isinstance(request.action, AnswerAsk | RestoreEngine | SendStray | None):
            return
        if not request.stray and isinstance(outcome, Outcome):
            for sent in request.deliveries:
                progress.finish(sent.step, sent.lane)
            for task in turn.tasks:
                progress.finish(task.step, task.lane)
            progress.replies += outcome.replies
            progress.pending = list(outcome.pending)
        yield progress
