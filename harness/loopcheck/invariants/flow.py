"""Follows one run's history along the oracle's partial order, up to the point where it leaves it."""

from collections.abc import Sequence
from typing import NoReturn, TypeAlias, assert_never

from loopcheck.contract.messages import Outcome, Pending, distinct
from loopcheck.contract.probe import TaskRun
from loopcheck.contract.requests import Delivery
from loopcheck.execution.actions.crash import asked_again
from loopcheck.execution.history import Breakdown, History, Turn
from loopcheck.invariants.amend import check_amendment
from loopcheck.invariants.crash import WorkUnderWay, lost_with
from loopcheck.invariants.failure import perhaps_cancelled
from loopcheck.invariants.model import MAX_OF_A_KIND, Evidence, Violation
from loopcheck.invariants.old_save import check_stale
from loopcheck.invariants.overlap import check_overlap
from loopcheck.invariants.stray import check_stray
from loopcheck.invariants.values import wrong_value
from loopcheck.invariants.wording import brief, name, times
from loopcheck_strategies.actions import (
    AmendVariable,
    AnswerAsk,
    AnswerOldSave,
    CrashRequest,
    FailOnce,
    OverlapAnswers,
    RestoreEngine,
    SendStray,
)
from loopcheck_strategies.oracle import Lane, Occurrence
from loopcheck_strategies.values import MISSING, same

Place: TypeAlias = tuple[str, Lane]


def check_flow(evidence: Evidence, run: int) -> list[Violation]:
    """The wrong listings, the wrong values and at most one derailment, in the order in which they happened."""
    follower = _Follower(evidence, run)
    try:
        for follower.turn, turn in enumerate(evidence.history.turns):
            if turn.request.run == run:
                follower.follow(turn)
    except _Derailed:
        pass
    return follower.violations


def check_closing(history: History) -> list[Violation]:
    if history.closing is None:
        return []
    symptom, what, error = _describe(history.closing)
    return [Violation("right-ending", symptom, f"The session should have closed, but {what}", "session", error=error)]


def _describe(breakdown: Breakdown) -> tuple[str, str, str]:
    """The symptom, the end of a sentence, and the error."""
    match breakdown.kind:
        case "crash":
            return "crash", f"the engine crashed: {brief(breakdown.message)}", breakdown.message
        case "memory":
            return "out-of-memory", f"the engine {breakdown.message}.", ""
        case "hang" | "runaway":
            return "hang", f"hung: {breakdown.message}.", ""


class _Derailed(Exception):
    pass


class _Follower:
    def __init__(self, evidence: Evidence, run: int) -> None:
        self.violations: list[Violation] = []
        self.turn = 0
        self.run = run
        self.history = evidence.history
        self.expected = evidence.expected[run]
        self.features = evidence.capabilities.features
        self.finished = [False] * len(self.expected.occurrences)
        self.counts: dict[Place, int] = {}
        self.open: dict[Place, tuple[str | None, Occurrence]] = {}
        self.answered: dict[str | None, Occurrence] = {}
        self.last = Outcome("paused")
        self.workflow = evidence.case.workflow
        self.under_way = WorkUnderWay(one_number_type="two-number-types" not in self.features)
        self.in_doubt: list[tuple[Delivery, Occurrence]] = []
        """The answers of a request that died."""
        self.lister = "honest-pending" if "pending-view" in self.features else "asked-once"

    def follow(self, turn: Turn) -> None:
        """Each kind of action has its law."""
        action = turn.request.action
        match action:
            case None | AnswerAsk() | RestoreEngine():
                self.go_on(turn)
            case SendStray():
                self.uphold(check_stray(action, turn, self.last))
            case CrashRequest():
                self.crash(turn)
            case FailOnce():
                if turn.struck:
                    cancelled = perhaps_cancelled(self.work(turn), self.workflow)
                    self.under_way.tasks += cancelled
                else:
                    self.go_on(turn)
            case OverlapAnswers():
                self.uphold(check_overlap(turn))
                self.go_on(turn)
            case AnswerOldSave():
                self.old_save(turn)
            case AmendVariable():
                self.uphold(check_amendment(action, turn))
                self.open.clear()
                self.go_on(turn)
            case _:
                assert_never(action)

    def uphold(self, violation: Violation | None) -> None:
        if violation:
            self.stop_at(violation)

    def old_save(self, turn: Turn) -> None:
        if turn.request.stray == "stale":
            self.uphold(check_stale(turn, self.last))
        elif not turn.request.stray:
            self.go_on(turn)
        elif isinstance(turn.outcome, Breakdown):
            self.breakdown(turn.outcome)

    def crash(self, turn: Turn) -> None:
        if turn.struck:
            self.in_doubt = [(sent, self.open[sent.step, sent.lane][1]) for sent in turn.request.deliveries]
            ran = self.work(turn)
            self.under_way.tasks += ran
            return
        in_doubt, self.in_doubt = self.in_doubt, []
        if in_doubt and isinstance(turn.outcome, Outcome):
            self.reopen(
                [(sent, ask) for sent, ask in in_doubt if asked_again([sent], turn.outcome.pending, self.features)]
            )
        self.go_on(turn)

    def reopen(self, answers: Sequence[tuple[Delivery, Occurrence]]) -> None:
        lost = lost_with([ask for _, ask in answers], self.expected)
        for order in lost:
            if self.finished[order]:
                occurrence, self.finished[order] = self.expected.occurrences[order], False
                self.counts[occurrence.step.id, occurrence.lane] -= 1
        self.under_way.tasks = [task for task in self.under_way.tasks if task.order not in lost]
        for sent, _ in answers:
            self.answered.pop(sent.id, None)

    def work(self, turn: Turn) -> list[Occurrence]:
        """Take the turn's answers and follow its tasks. Gives what those tasks were."""
        for delivery in turn.request.deliveries:
            ask = self.answered[delivery.id] = self.open.pop((delivery.step, delivery.lane))[1]
            self.finish(ask)
        under_way = self.under_way
        return [
            (under_way.tasks and under_way.repeated_by(task, self.due((task.step, task.lane)))) or self.task(task)
            for task in turn.tasks
        ]

    def go_on(self, turn: Turn) -> None:
        self.work(turn)
        outcome = turn.outcome
        if isinstance(outcome, Breakdown):
            self.breakdown(outcome)
        if outcome.status == "paused":
            self.pause(outcome.pending, turn)
        elif outcome.status == "refused" and turn.request.sequel and not turn.request.deliveries:
            sentence = f"The run should have been able to go on, but that was refused: {brief(outcome.error)}"
            self.derail("right-ending", "recovery-refused", sentence, error=outcome.error or "")
        elif outcome.status == "refused":
            step = turn.request.deliveries[0].step if turn.request.deliveries else None
            sentence = f"The answer to {step} should have been accepted, but was refused: {brief(outcome.error)}"
            self.derail("asked-once", "answer-refused", sentence, "ask", step, outcome.error or "")
        else:
            self.end(outcome)
        self.last = outcome

    def derail(
        self, invariant: str, symptom: str, sentence: str, kind: str = "run", step: str | None = None, error: str = ""
    ) -> NoReturn:
        self.stop_at(Violation(invariant, symptom, sentence, kind, step, error=error, derails=True))

    def stop_at(self, violation: Violation) -> NoReturn:
        violation.turn, violation.run = self.turn, self.run
        self.violations.append(violation)
        raise _Derailed

    def finish(self, occurrence: Occurrence) -> None:
        self.finished[occurrence.order] = True
        place = (occurrence.step.id, occurrence.lane)
        self.counts[place] = self.counts.get(place, 0) + 1

    def due(self, place: Place) -> Occurrence | None:
        """The step's next occurrence, if all that comes before it has finished."""
        occurrences = self.expected.by_place.get(place, ())
        count = self.counts.get(place, 0)
        if count == len(occurrences):
            return None
        occurrence = occurrences[count]
        for order in occurrence.after:
            if not self.finished[order]:
                return None
        return occurrence

    def task(self, task: TaskRun) -> Occurrence:
        place = (task.step, task.lane)
        occurrence = self.due(place) or self.out_of_turn(place)
        one_number_type = "two-number-types" not in self.features
        rerun_is_checked = False
        for slot, (got, wanted) in enumerate(zip(task.saw, occurrence.saw, strict=True)):
            if same(got, wanted, one_number_type=one_number_type):
                continue
            if got is not MISSING and not rerun_is_checked:
                self.check_rerun(place)
            rerun_is_checked = True
            if len(self.violations) < MAX_OF_A_KIND:
                violation = wrong_value(self.expected, occurrence, slot, got)
                violation.turn, violation.run = self.turn, self.run
                self.violations.append(violation)
        self.finish(occurrence)
        return occurrence

    def surplus(self, place: Place) -> int:
        """How many times more than it should the step ran, or was answered, in the whole history."""
        turns = [turn for turn in self.history.turns if turn.request.run == self.run and not turn.request.stray]
        turns = [turn for turn in turns if not (turn.struck and isinstance(turn.request.action, CrashRequest))]
        ran = sum((task.step, task.lane) == place for turn in turns for task in turn.tasks)
        ran += sum((sent.step, sent.lane) == place for turn in turns for sent in turn.request.deliveries)
        if isinstance(last := turns[-1].outcome, Outcome):
            ran += any((ask.step, ask.lane) == place for ask in last.pending)
        return ran - len(self.expected.by_place.get(place, ()))

    def check_rerun(self, place: Place) -> None:
        """A step that misbehaves here and, in all, runs too often is running again. Its values are no guide."""
        occurrences = self.expected.by_place.get(place, [])
        count = self.counts.get(place, 0)
        if count and (count == len(occurrences) or self.surplus(place) > 0):
            verb = "ran" if occurrences[0].step.kind == "task" else "was raised"
            sentence = (
                f"The run should have gone on, but {place[0]}, which had finished, {verb} again"
                f" (it should run {times(len(occurrences))} in all)."
            )
            self.derail("no-restart", "ran-again", sentence, "step", place[0])

    def out_of_turn(self, place: Place) -> NoReturn:
        step, lane = place
        self.check_rerun(place)
        if occurrences := self.expected.by_place.get(place):
            self.skipped(self.first_unfinished(occurrences[self.counts.get(place, 0)]), f"the run went on to {step}")
        lanes = {occurrence.lane for occurrence in self.expected.occurrences}
        if lane not in lanes and any(other == step for other, _ in self.expected.by_place):
            sentence = f"{step} should have known its concurrent item and its callers, but ran with {list(lane)}."
            self.derail("variable-preserved", "lost", sentence, "task", step)
        self.derail("right-ending", "wrong-path", f"{step} should not have been reached, but was.", "step", step)

    def first_unfinished(self, occurrence: Occurrence) -> Occurrence:
        while earlier := [order for order in occurrence.after if not self.finished[order]]:
            occurrence = self.expected.occurrences[earlier[0]]
        return occurrence

    def skipped(self, missed: Occurrence, instead: str) -> NoReturn:
        step = missed.step.id
        if missed.step.kind == "task":
            sentence = f"{name(missed)} should have run, but {instead} without it."
            self.derail("right-ending", "step-skipped", sentence, "task", step)
        if (step, missed.lane) in self.open:
            sentence = f"The run should have waited for the answer to {name(missed)}, but {instead}."
            self.derail("asked-once", "answer-not-awaited", sentence, "ask", step)
        sentence = f"{name(missed)} should have been asked, but {instead} without asking."
        self.derail("asked-once", "never-asked", sentence, "ask", step)

    def dishonest(self, symptom: str, sentence: str, step: str | None = None) -> NoReturn:
        self.derail(self.lister, symptom, sentence, "ask", step)

    def pause(self, pending: Sequence[Pending], turn: Turn) -> None:
        if not pending:
            self.dishonest("nothing-listed", "A paused run should list an ask to answer, but this one lists none.")
        if len(pending) > 1:
            pending = self.without_copies(pending)
            self.check_distinct(pending)
        for ask in pending:
            place = (ask.step, ask.lane)
            if place not in self.open:
                self.open[place] = (ask.id, self.newly_listed(ask, turn, alone=len(pending) == 1))
            elif self.open[place][0] != ask.id and "by-id" in self.features:
                sentence = f"{name(self.open[place][1])} should keep its id while it is open, but got a new one."
                self.dishonest("id-changed", sentence, ask.step)
        if len(self.open) > len(pending) and "pending-view" in self.features:
            listed = {(ask.step, ask.lane) for ask in pending}
            gone = next(occurrence for place, (_, occurrence) in self.open.items() if place not in listed)
            sentence = f"{name(gone)} has no answer and should still be listed, but is gone."
            self.dishonest("open-ask-unlisted", sentence, gone.step.id)

    def without_copies(self, pending: Sequence[Pending]) -> Sequence[Pending]:
        """An exact copy is wrong, but the run can go on."""
        unique = distinct(pending)
        if len(unique) < len(pending) and all(earlier.symptom != "listed-twice" for earlier in self.violations):
            step = next(ask.step for ask in pending if pending.count(ask) > 1)
            sentence = f"{step} should be listed once, but is listed twice."
            self.violations.append(Violation(self.lister, "listed-twice", sentence, "ask", step, self.turn, self.run))
        return unique

    def check_distinct(self, pending: Sequence[Pending]) -> None:
        places: set[Place] = set()
        ids: dict[str | None, str] = {}
        for ask in pending:
            if (ask.step, ask.lane) in places:
                self.dishonest("raised-twice", f"{ask.step} should be open once, but is open under two ids.", ask.step)
            if ask.id is not None and ask.id in ids:
                sentence = f"Open asks should have distinct ids, but {ids[ask.id]} and {ask.step} share one."
                self.dishonest("id-shared", sentence, ask.step)
            places.add((ask.step, ask.lane))
            ids[ask.id] = ask.step

    def newly_listed(self, ask: Pending, turn: Turn, *, alone: bool) -> Occurrence:
        place = (ask.step, ask.lane)
        occurrence = self.due(place)
        earlier = self.answered.get(ask.id)
        ids_are_unique = "resend" in self.features
        if earlier is None or (occurrence and not ids_are_unique):
            return occurrence or self.out_of_turn(place)
        if (earlier.step.id, earlier.lane) != place or (occurrence and self.surplus(place) <= 0):
            if occurrence is None:
                self.out_of_turn(place)
            sentence = f"{name(occurrence)} should have an id of its own, but has that of {name(earlier)}."
            self.dishonest("id-shared", sentence, ask.step)
        if not alone and ask.id is not None:
            sentence = f"{name(earlier)} has its answer and should not be listed, but still is."
            self.dishonest("answered-ask-listed", sentence, ask.step)
        if not ids_are_unique and self.surplus(place) <= 0:
            self.out_of_turn(place)
        sentence = f"The answer to {name(earlier)} should have been taken, but the same ask came back."
        return self.derail("asked-once", "asked-again", sentence, "ask", ask.step)

    def end(self, outcome: Outcome) -> None:
        complete = all(self.finished)
        failures = (step.id for step, _ in self.expected.effects if step.kind == "fail")
        as_scripted = self.expected.status == "failed" and (
            complete or any(id_ in str(outcome.error) for id_ in failures)
        )
        if outcome.status == "failed" and not as_scripted:
            sentence = f"The run should have gone on, but failed: {brief(outcome.error)}"
            self.derail("right-ending", "failed", sentence, error=outcome.error or "")
        if not complete:
            self.skipped(self.expected.occurrences[self.finished.index(False)], "the run ended")
        if outcome.status != self.expected.status:
            self.derail("right-ending", "failure-lost", "The run should have failed, but ended as a success.")

    def breakdown(self, breakdown: Breakdown) -> NoReturn:
        symptom, what, error = _describe(breakdown)
        duty = "gone on" if symptom == "crash" else "paused or ended"
        self.derail("right-ending", symptom, f"The run should have {duty}, but {what}", error=error)
