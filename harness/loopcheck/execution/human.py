"""What the scripted human of one run knows: the asks that are open, and the answers given so far."""

from collections.abc import Sequence

from loopcheck.contract.messages import Pending
from loopcheck.contract.requests import Delivery
from loopcheck_strategies.actions import AnswerAsk
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.oracle import Expected, Lane, Occurrence
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Ask


class Human:
    def __init__(self, run: int, expected: Expected, asks: dict[str, Ask], features: frozenset[Feature]) -> None:
        self.run = run
        self.expected = expected
        self.features = features
        self.pending: Sequence[Pending] = ()
        """What the engine last listed. The runner keeps it current."""
        self.answered: list[tuple[Delivery, ...]] = []
        """The answers of each request, leaving out stray ones."""
        self.counts: dict[tuple[str, Lane], int] = {}
        """How often each ask has been answered."""
        self.wants_restore = False
        """Whether the next request is to go to a new engine object."""
        self._asks = asks

    def choose(self, action: AnswerAsk) -> Sequence[Pending]:
        if len(self.pending) == 1 or "by-id" not in self.features:
            return self.pending[:1]
        spent = {sent.id for request in self.answered for sent in request} if "resend" in self.features else set()
        fresh = sorted([ask for ask in self.pending if ask.id not in spent] or self.pending, key=self._order)
        return fresh if action.send == "batch" else [fresh[action.pick % len(fresh)]]

    def answer(self, ask: Pending) -> Delivery:
        occurrence = self._next_occurrence(ask)
        self.counts[ask.step, ask.lane] = self.counts.get((ask.step, ask.lane), 0) + 1
        value = occurrence.output if occurrence else self.any_answer(ask.step, f"{ask.step}#extra")
        return Delivery(ask.step, ask.lane, value, ask.id)

    def take_back(self, lost: Sequence[Delivery]) -> None:
        """These answers of the last request were not taken."""
        for sent in lost:
            self.counts[sent.step, sent.lane] -= 1
        if kept := tuple(sent for sent in self.answered.pop() if all(sent is not one for one in lost)):
            self.answered.append(kept)

    def due_asks(self) -> list[Occurrence]:
        """The asks that the oracle has open, given the answers so far."""
        by_place = self.expected.by_place
        answered = {ask.order for place, count in self.counts.items() for ask in by_place.get(place, ())[:count]}
        waiting: set[int] = set()
        due = []
        for occurrence in self.expected.occurrences:
            if not waiting.isdisjoint(occurrence.after):
                waiting.add(occurrence.order)
            elif occurrence.step.kind == "ask" and occurrence.order not in answered:
                waiting.add(occurrence.order)
                due.append(occurrence)
        return due

    def any_answer(self, step: str, text: str) -> Json:
        options = self._asks[step].options
        return options[-1] if options else text

    def _next_occurrence(self, ask: Pending) -> Occurrence | None:
        occurrences = self.expected.by_place.get((ask.step, ask.lane), ())
        count = self.counts.get((ask.step, ask.lane), 0)
        return occurrences[count] if count < len(occurrences) else None

    def _order(self, ask: Pending) -> tuple[int, str, Lane]:
        occurrence = self._next_occurrence(ask)
        return (occurrence.order if occurrence else len(self.expected.occurrences), ask.step, ask.lane)
