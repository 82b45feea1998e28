"""Chooses what a reproduction asserts.

Each generator here yields claims that the oracle makes true and the recorded history makes false. They are tried in
the order in which the invariants look at a reply, so the first one is the violation's own.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, combinations, pairwise

from loopcheck.contract.claims import (
    Claim,
    DistinctIds,
    Ended,
    KeepsId,
    Ran,
    RanWithin,
    Saw,
    Survives,
    Unchanged,
    Waits,
)
from loopcheck.contract.conversation import Place
from loopcheck.contract.messages import Outcome
from loopcheck.execution.history import Breakdown
from loopcheck.invariants import Evidence, Violation
from loopcheck.invariants.views import AT_A_PAUSE, check_views
from loopcheck.reporting.export.account_claims import broken_accounts, broken_order
from loopcheck.reporting.export.transcript import Transcript
from loopcheck_strategies.actions import CrashRequest
from loopcheck_strategies.analysis import forks, steps_inside
from loopcheck_strategies.oracle import Occurrence
from loopcheck_strategies.values import same


def claim_for(violation: Violation | None, evidence: Evidence, transcript: Transcript) -> Claim:
    """Where no claim is broken, as under a user's own invariant, the claim is about where the run stands."""
    run = violation.run if violation else transcript.last_run
    moment = _Moment(run, evidence, transcript)
    broken: Iterator[Claim]
    if violation is None:
        broken = iter(())
    elif violation.turn is None:
        broken = broken_accounts(violation, evidence)
    elif violation.step_kind == AT_A_PAUSE:
        broken = (claim for wrong, claim in check_views(evidence, run) if wrong.mark == violation.mark)
    elif violation.step_kind == "reply":
        broken = broken_order(violation, evidence)
    elif moment.ends_with_stray:
        broken = moment.breakdown("hang", "runaway", "crash") if moment.ends_abandoned else iter(())
    elif moment.cuts:
        broken = chain(
            moment.breakdown("hang", "runaway", "crash"),
            moment.wrong_repeats(violation.step),
            moment.wrong_standing(),
            moment.wrong_repeats(None),
            moment.wrong_ids(),
        )
    elif violation.derails:
        broken = chain(
            moment.breakdown("hang", "runaway"),
            moment.wrong_tasks(lacking=False),
            moment.wrong_values(violation.step),
            moment.breakdown("crash"),
            moment.wrong_standing(),
            moment.wrong_ids(),
            moment.wrong_tasks(lacking=True),
            moment.skipped_before_a_listed_ask(),
        )
    else:
        broken = chain(moment.wrong_values(violation.step), moment.wrong_standing())
    return next(broken, Unchanged(run, moment.so_far.replies[-1]) if moment.ends_with_stray else moment.standing())


def _place(occurrence: Occurrence) -> Place:
    return Place(occurrence.step.id, occurrence.lane)


class _Moment:
    """One run after the conversation's last call: what it has done, and what the oracle allows by then."""

    def __init__(self, run: int, evidence: Evidence, transcript: Transcript) -> None:
        self.run = run
        self.so_far = transcript.runs[run]
        self.expected = evidence.expected[run]
        self.features = evidence.capabilities.features
        self.tasks = [task for turn in self.so_far.turns if turn.request.stray != "abandoned" for task in turn.tasks]
        replies = [turn.outcome for turn in self.so_far.turns if not turn.request.stray]
        self.ends_with_stray = any(turn.request.stray for turn in self.so_far.turns[-1:])
        self.ends_abandoned = any(turn.request.stray == "abandoned" for turn in self.so_far.turns[-1:])
        if self.ends_abandoned:
            replies.append(self.so_far.turns[-1].outcome)
        self.outcome = replies[-1] if replies else Outcome("paused")
        forked = self.forked = steps_inside(evidence.case.workflow, forks)
        struck = (turn for turn in self.so_far.turns if turn.struck)
        self.cuts = [turn for turn in struck if forked or isinstance(turn.request.action, CrashRequest)]
        """The requests whose work may rightly be done again."""
        self.pending = self.outcome.pending if isinstance(self.outcome, Outcome) else ()
        self.listed = [Place(ask.step, ask.lane) for ask in self.pending]
        self.ancestors: dict[int, set[int]] = {}
        """For each occurrence that no unanswered ask holds up, all that come before it."""
        self.due_tasks: list[Occurrence] = []
        self.due_asks: list[Occurrence] = []
        self.answered: list[Occurrence] = []
        self._walk()

    def _walk(self) -> None:
        answers = Counter(ask.place for ask in self.so_far.answered)
        passed: set[int] = set()
        for one in self.expected.occurrences:
            if not passed.issuperset(one.after):
                continue
            self.ancestors[one.order] = set(one.after).union(*(self.ancestors[order] for order in one.after))
            if one.step.kind == "task":
                self.due_tasks.append(one)
            elif answers[_place(one)]:
                answers[_place(one)] -= 1
                self.answered.append(one)
            else:
                self.due_asks.append(one)
                continue
            passed.add(one.order)

    def breakdown(self, *kinds: str) -> Iterator[Claim]:
        if isinstance(self.outcome, Breakdown) and self.outcome.kind in kinds:
            yield Survives(self.run, self.outcome.message, hangs=self.outcome.kind != "crash")

    def wrong_tasks(self, *, lacking: bool) -> Iterator[Claim]:
        """About all tasks if the oracle puts them in one order, and otherwise about one or two that it does."""
        ran = [Place(task.step, task.lane) for task in self.tasks]
        places = list(dict.fromkeys([*ran, *map(_place, self.due_tasks)]))
        for among in chain([None], combinations(places, 1), combinations(places, 2)):
            due = [one for one in self.due_tasks if among is None or _place(one) in among]
            if any(first.order not in self.ancestors[then.order] for first, then in pairwise(due)):
                continue
            claim = Ran(self.run, tuple(map(_place, due)), among, complete=all(map(self._must_have_run, due)))
            got = tuple(place for place in ran if among is None or place in among)
            if got != claim.tasks[: None if lacking and claim.complete else len(got)]:
                yield claim

    def skipped_before_a_listed_ask(self) -> Iterator[Claim]:
        """The last resort, as it assumes that the engine still lists that ask once it is fixed."""
        listed = [ask for ask in self.due_asks if _place(ask) in self.listed]
        ran = Counter(Place(task.step, task.lane) for task in self.tasks)
        needed = Counter(
            _place(task) for task in self.due_tasks if any(task.order in self.ancestors[ask.order] for ask in listed)
        )
        for place in needed - ran:
            yield Ran(self.run, (place,) * needed[place], (place,), complete=True)

    def wrong_repeats(self, step: str | None) -> Iterator[Claim]:
        """About this step or, with None, any."""
        one_type = "two-number-types" not in self.features
        cut_short = Counter(
            Place(task.step, task.lane)
            for turn in self.cuts
            for task in turn.tasks
            if task.step in self.forked or isinstance(turn.request.action, CrashRequest)
        )
        void = self._run_on_lost_answers()
        for place in dict.fromkeys(
            [*(Place(task.step, task.lane) for task in self.tasks), *map(_place, self.due_tasks)]
        ):
            got = [task.saw for task in self.tasks if Place(task.step, task.lane) == place]
            due = [one for one in self.due_tasks if _place(one) == place]
            least, saw = sum(map(self._must_have_run, due)), tuple(one.saw for one in due)
            most = len(due) + cut_short[place]
            claim = RanWithin(self.run, place, least + void[place], most, saw, complete=least == len(due))
            fits = [[same(seen, wanted, one_number_type=one_type) for wanted in saw] for seen in got]
            holds = claim.least <= len(got) <= claim.most and all(map(any, fits))
            if step in (None, place.step) and not (
                holds and (not claim.complete or all(map(any, zip(*fits, strict=True))))
            ):
                yield claim

    def _run_on_lost_answers(self) -> Counter[Place]:
        """Without forks, all that a dead request ran depends on its answer, and runs anew if that is sent again."""
        turns = () if self.forked else self.so_far.turns
        return Counter(
            Place(task.step, task.lane)
            for dead, later in zip(turns, turns[2:], strict=False)
            if dead in self.cuts and later.request.sequel and later.request.deliveries
            for task in dead.tasks
        )

    def _must_have_run(self, task: Occurrence) -> bool:
        """An engine may pause as soon as it has one ask to show, and hold back what runs beside that ask."""
        return all(task.order in self.ancestors[ask.order] for ask in self.due_asks) or any(
            task.order in self.ancestors[ask.order] for ask in self.answered
        )

    def wrong_values(self, step: str | None) -> Iterator[Claim]:
        counts = Counter[Place]()
        for task in self.tasks:
            place = Place(task.step, task.lane)
            nth = counts[place]
            counts[place] += 1
            occurrences = self.expected.by_place.get((task.step, task.lane), ())
            if task.step == step and nth < len(occurrences):
                for slot, (got, wanted) in enumerate(zip(task.saw, occurrences[nth].saw, strict=True)):
                    if not same(got, wanted, one_number_type="two-number-types" not in self.features):
                        yield Saw(self.run, place, nth, slot, wanted, by_type=got == wanted)

    def standing(self) -> Waits | Ended:
        due = sorted(map(_place, self.due_asks))
        if not due:
            return Ended(self.run, self.expected.status)
        shown = [ask.place for ask in self.so_far.earlier] if "pending-view" in self.features else ()
        sure = [place for place in due if len(due) == 1 or place in shown or self.listed.count(place) > 1]
        return Waits(self.run, tuple(sure), tuple(place for place in due if place not in sure))

    def wrong_standing(self) -> Iterator[Claim]:
        claim = self.standing()
        status = self.outcome.status if isinstance(self.outcome, Outcome) else None
        if isinstance(claim, Ended):
            holds = status == claim.status
        else:
            others = sorted(place for place in self.listed if place not in claim.perhaps)
            holds = status == "paused" and bool(self.listed) and tuple(others) == claim.asks
        if not holds:
            yield claim

    def wrong_ids(self) -> Iterator[Claim]:
        ids = [ask.id for ask in self.pending if ask.id is not None]
        if len(set(ids)) < len(ids):
            yield DistinctIds(self.run)
        for ask in self.so_far.earlier:
            if ask.place in self.listed and self.so_far.ids[ask] != self.so_far.ids[self.so_far.open[ask.place]]:
                yield KeepsId(self.run, ask)
        for ask in reversed(self.so_far.answered):
            if self.so_far.ids[ask] in ids:
                yield DistinctIds(self.run, (ask,))
