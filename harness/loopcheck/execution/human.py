"""The scripted human of one run: given what the engine lists, what to send next."""

from collections.abc import Iterator, Sequence
from typing import Final

from loopcheck.contract.messages import Pending
from loopcheck.contract.requests import Delivery, Request
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.case import Move, Script
from loopcheck_strategies.oracle import Expected, Lane, Occurrence
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Ask

STRAY_ANSWER: Final = "stray answer"
_PLAIN_MOVES: Final = (Move(),)


class Human:
    def __init__(
        self, run: int, script: Script, expected: Expected, asks: dict[str, Ask], features: frozenset[Feature]
    ) -> None:
        self.pending: Sequence[Pending] = ()
        """What the engine last listed. The runner keeps it current."""
        self._run = run
        self._script = script
        self._expected = expected
        self._asks = asks
        self._has_ids = "by-id" in features
        self._ids_are_unique = "resend" in features
        self._lists_all = "pending-view" in features
        self._answered: dict[tuple[str, Lane], int] = {}
        self._sent: list[Delivery] = []

    def requests(self) -> Iterator[Request]:
        """Goes on past a wrong ask, to show whether steps repeat, but not for ever."""
        run, moves = self._run, self._script.moves or _PLAIN_MOVES
        yield Request(run)
        for turn in range(2 * len(self._expected.asks) + 3):
            if not self.pending:
                return
            move = moves[turn % len(moves)]
            cold, alone = move.cold, len(self.pending) == 1
            chosen = self.pending if alone else self._choose(move)
            if move.stray == "ambiguous" and not alone:
                yield Request(run, (self._stray(chosen[0]),), bare=True, cold=cold, stray=move.stray)
                cold = False
            bare = not self._has_ids or (move.send == "bare" and alone and not self._may_hide_asks())
            deliveries = tuple([self._answer(ask) for ask in chosen])
            self._sent += deliveries
            yield Request(run, deliveries, bare, cold)
            if move.stray == "repeat":
                yield Request(run, deliveries[:1], stray=move.stray)
            elif move.stray == "late":
                yield Request(run, (self._stray(self._sent[0]),), cold=move.cold, stray=move.stray)

    def _may_hide_asks(self) -> bool:
        """Whether an engine that lists only some of its open asks could have several: a bare answer is then unfair."""
        if self._lists_all:
            return False
        answered = {
            ask.order
            for place, count in self._answered.items()
            for ask in self._expected.by_place.get(place, ())[:count]
        }
        waiting: set[int] = set()
        open_asks = 0
        for occurrence in self._expected.occurrences:
            if not waiting.isdisjoint(occurrence.after):
                waiting.add(occurrence.order)
            elif occurrence.step.kind == "ask" and occurrence.order not in answered:
                waiting.add(occurrence.order)
                open_asks += 1
        return open_asks > 1

    def _choose(self, move: Move) -> Sequence[Pending]:
        if not self._has_ids:
            return self.pending[:1]
        spent = {delivery.id for delivery in self._sent} if self._ids_are_unique else set()
        fresh = sorted([ask for ask in self.pending if ask.id not in spent] or self.pending, key=self._order)
        return fresh if move.send == "batch" else [fresh[move.pick % len(fresh)]]

    def _next_occurrence(self, ask: Pending) -> Occurrence | None:
        occurrences = self._expected.by_place.get((ask.step, ask.lane), ())
        count = self._answered.get((ask.step, ask.lane), 0)
        return occurrences[count] if count < len(occurrences) else None

    def _order(self, ask: Pending) -> tuple[int, str, Lane]:
        occurrence = self._next_occurrence(ask)
        return (occurrence.order if occurrence else len(self._expected.occurrences), ask.step, ask.lane)

    def _answer(self, ask: Pending) -> Delivery:
        occurrence = self._next_occurrence(ask)
        self._answered[ask.step, ask.lane] = self._answered.get((ask.step, ask.lane), 0) + 1
        value = occurrence.output if occurrence else self._any_answer(ask.step, f"{ask.step}#extra")
        return Delivery(ask.step, ask.lane, value, ask.id)

    def _stray(self, ask: Pending | Delivery) -> Delivery:
        return Delivery(ask.step, ask.lane, self._any_answer(ask.step, STRAY_ANSWER), ask.id)

    def _any_answer(self, step: str, text: str) -> Json:
        options = self._asks[step].options
        return options[-1] if options else text
