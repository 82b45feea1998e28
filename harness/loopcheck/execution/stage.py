"""The session that a case is played on, with its probe and the history so far."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Final, TypeAlias, TypeVar, cast

from loopcheck.contract.adapter import RECORD_FEATURES, Session
from loopcheck.contract.messages import Answer, Outcome, distinct
from loopcheck.contract.probe import Probe, as_lane
from loopcheck.contract.requests import Delivery, Request
from loopcheck.contract.slips import slip_in_outcome, slip_in_record, slip_in_views
from loopcheck.errors import AdapterError
from loopcheck.execution.countdown import Countdown
from loopcheck.execution.history import Breakdown, History, Reading, Turn
from loopcheck.execution.human import Human
from loopcheck.execution.performer import Performer
from loopcheck.execution.saboteur import Saboteur
from loopcheck.execution.subject import Subject
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.values import copied
from loopcheck_strategies.workflow import Ask, Task

WAIT_SECONDS: Final = 1000.0
"""How long the human takes over each answer, on the injected clock."""
MAX_ERROR: Final = 10_000

_Result = TypeVar("_Result")
Call: TypeAlias = Callable[[Session, str], Outcome]


def answers_for(deliveries: Sequence[Delivery], *, bare: bool = False) -> list[Answer]:
    return [Answer(sent.step, copied(sent.value), None if bare else sent.id) for sent in deliveries]


def deliver(request: Request, session: Session, run: str) -> Outcome:
    if not request.deliveries:
        return session.start(run)
    return session.resume(run, answers_for(request.deliveries, bare=request.bare))


class Foreseen(Exception):
    def __init__(self, breakdown: Breakdown) -> None:
        self.breakdown = breakdown


class Stage:
    """Every call into the engine goes through here."""

    def __init__(self, drawn: Drawn, subject: Subject, countdown: Countdown) -> None:
        self.history = History()
        self.drawn = drawn
        self._subject = subject
        self._countdown = countdown
        self._adapter, self._upgrade = subject.adapter, subject.upgrade
        capabilities = subject.adapter.capabilities.under(drawn.case.script.options)
        self.features = capabilities.features
        self._options = capabilities.with_defaults(drawn.case.script.options)
        tasks: dict[str, Task] = {}
        self.asks: dict[str, Ask] = {}
        for step in drawn.case.workflow.steps():
            if isinstance(step, Task):
                tasks[step.id] = step
            elif isinstance(step, Ask):
                self.asks[step.id] = step
        # Run names are unique, since an engine's storage may outlive a case or be shared between processes.
        self._names = [f"run-{secrets.token_hex(6)}-{run}" for run in range(len(drawn.expected))]
        self.performer = Performer(tasks, drawn.expected)
        self.saboteur = Saboteur()
        self._probe = Probe(self.performer.perform, countdown.grant, self.saboteur.reach)
        self._session: Session | None = None
        self._request = Request(0)
        self._reading_record = False
        self._reading: Reading | None = None

    def open(self) -> None:
        self._begin_call()
        self._open(None)

    def send(self, human: Human, request: Request, call: Call | None = None) -> Turn:
        """Make one request and record it. Without `call`, it starts the run or delivers its answers."""
        outcome = self.call(human, request, call or partial(deliver, request))
        return self.record(human, Turn(request, [], outcome))

    def call(self, human: Human, request: Request, call: Callable[[Session, str], _Result]) -> _Result:
        """One call with the session and the run's name. A breakdown in it is recorded as the end of `request`."""
        self._request, self.performer.run = request, request.run
        restore, human.wants_restore = human.wants_restore, False
        if self._upgrade and request.action:
            restore, self._adapter, self._upgrade = True, self._upgrade, None
        self._begin_call()
        assert self._session is not None
        session = self._session
        if restore:
            request.cold = True
            saved = session.save()
            self._close_session()
            self.saboteur.arm(None)
            session = self._open(saved)
            if self._read_views(session, request.run, restored=True):
                self._begin_call()
        if request.deliveries:
            self._probe.seconds += WAIT_SECONDS
        return call(session, self._names[request.run])

    def record(self, human: Human, turn: Turn) -> Turn:
        """Complete the turn with the tasks that have run since the last one."""
        outcome = turn.outcome = self.checked(cast(Outcome, turn.outcome))
        turn.tasks, self._probe.log = self._probe.log, []
        self.history.turns.append(turn)
        if not turn.request.stray:
            human.pending = distinct(outcome.pending) if outcome.status == "paused" else ()
            assert self._session is not None
            self._read_views(self._session, turn.request.run, restored=False)
        return turn

    def checked(self, outcome: Outcome) -> Outcome:
        self.blame(self.performer.misuse or slip_in_outcome(outcome, self.asks, by_id="by-id" in self.features))
        for ask in outcome.pending:
            ask.lane = as_lane(ask.lane)
        return outcome if outcome.error is None else replace(outcome, error=str(outcome.error)[:MAX_ERROR])

    def read_records(self) -> None:
        if self.features.isdisjoint(RECORD_FEATURES):
            return
        assert self._session is not None
        self._reading_record = True
        for run in sorted(self.history.ended):
            self._request = Request(run)
            self._begin_call()
            if record := self._session.record(self._names[run]):
                self.blame(slip_in_record(record))
                self.history.records[run] = record

    def broken_by(self, breakdown: Breakdown) -> History:
        """A copy of the history, since a thread that hung may yet wake up."""
        self.blame(self.performer.misuse)
        if self.performer.tasks_left < 0:
            breakdown = Breakdown("runaway", "tasks ran over and over")
        history = History(list(self.history.turns), dict(self.history.records), readings=list(self.history.readings))
        if self._reading:
            history.readings.append(replace(self._reading, views=breakdown))
        elif self._reading_record:
            history.records[self._request.run] = breakdown
        else:
            history.turns.append(Turn(self._request, list(self._probe.log), breakdown))
        return history

    def close(self) -> None:
        self._begin_call(last=True)
        self._close_session()

    def _begin_call(self, *, last: bool = False) -> None:
        if breakdown := self._countdown.begin_call(self._subject.timeout, last=last):
            raise Foreseen(breakdown)

    def _close_session(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def _open(self, saved: str | None) -> Session:
        session = self._adapter.open(self.drawn.case.workflow, self._probe, self._options, saved)
        if session is None:
            self.blame("returned no session from open()")
        self._session = session
        return session

    def _read_views(self, session: Session, run: int, *, restored: bool) -> bool:
        """Tells whether the engine was called."""
        if "views" not in self.features or "views" not in self._adapter.capabilities.features:
            return False
        turns = self.history.turns
        own = (index for index in reversed(range(len(turns))) if turns[index].request.run == run)
        latest = next(own)
        standing = next(turns[index].outcome for index in chain([latest], own) if not turns[index].request.stray)
        if not isinstance(standing, Outcome) or standing.status != "paused":
            return False
        self._reading = Reading(latest, restored, [])
        self._begin_call()
        views = session.views(self._names[run])
        self.blame(slip_in_views(views, self.asks))
        for ask in (ask for view in views for ask in view.pending or ()):
            ask.lane = as_lane(ask.lane)
        if views:
            self.history.readings.append(replace(self._reading, views=list(views)))
        self._reading = None
        return True

    def blame(self, slip: str | None) -> None:
        if slip:
            raise AdapterError(f"the {self._adapter.name} adapter {slip}")
