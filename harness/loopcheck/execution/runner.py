"""Plays a case against an engine and records what happens. It judges nothing."""

import secrets
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final, TypeAlias

from loopcheck.contract.adapter import DEFAULT_TIMEOUT, JUDGED_BY_CONTROL, RECORD_FEATURES, Adapter, Session
from loopcheck.contract.messages import Answer, Outcome, distinct
from loopcheck.contract.probe import Probe, as_lane
from loopcheck.contract.requests import Request
from loopcheck.contract.slips import slip_in_outcome, slip_in_record
from loopcheck.errors import AdapterError, EngineCrash, EngineHang, UsageError
from loopcheck.execution.actions import conversation
from loopcheck.execution.countdown import Countdown
from loopcheck.execution.deadline import call_within
from loopcheck.execution.history import Breakdown, History, Turn
from loopcheck.execution.human import Human
from loopcheck.execution.performer import Performer
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.values import copied
from loopcheck_strategies.workflow import Ask, Task

WAIT_SECONDS: Final = 1000.0
"""How long the human takes over each answer, on the injected clock."""
_MAX_ERROR: Final = 10_000


@dataclass(frozen=True)
class Subject:
    """What is under test. With `upgrade`, that build takes over at the first answer, from saved state."""

    adapter: Adapter
    upgrade: Adapter | None = None
    timeout: float = DEFAULT_TIMEOUT

    @cached_property
    def capabilities(self) -> Capabilities:
        declared = self.adapter.capabilities
        # A control never pauses, so it would stay on the old build, whose record may rightly have another shape.
        if not self.upgrade:
            return declared
        only_with = {name: when for name, when in declared.only_with.items() if name not in JUDGED_BY_CONTROL}
        return replace(declared, features=declared.features - JUDGED_BY_CONTROL, only_with=only_with)


Execute: TypeAlias = Callable[[Drawn, Subject], History]
TimeLimit: TypeAlias = Callable[[Countdown, Callable[[], None]], None]


def execute(
    drawn: Drawn, subject: Subject, countdown: Countdown | None = None, time_limit: TimeLimit = call_within
) -> History:
    countdown = countdown or Countdown()
    playback = _Playback(drawn, subject, countdown)

    def attempt(calls: Callable[[], None]) -> Breakdown | None:
        try:
            time_limit(countdown, calls)
        except _Foreseen as foreseen:
            return foreseen.breakdown
        except EngineHang:
            return Breakdown.hang(subject.timeout)
        except EngineCrash as crash:
            return Breakdown("crash", str(crash)[:_MAX_ERROR])
        except (UsageError, KeyboardInterrupt):
            raise
        except BaseException as error:
            name = subject.adapter.name
            raise AdapterError(f"the {name} adapter failed:\n{traceback.format_exc().rstrip()}") from error
        return None

    try:
        breakdown = attempt(playback.play)
        history = playback.broken_by(breakdown) if breakdown else playback.history
    finally:
        countdown.grant(subject.timeout)
        closing = attempt(playback.close)
    if not breakdown:
        history.closing = closing
    return history


class _Foreseen(Exception):
    def __init__(self, breakdown: Breakdown) -> None:
        self.breakdown = breakdown


class _Playback:
    def __init__(self, drawn: Drawn, subject: Subject, countdown: Countdown) -> None:
        self.history = History()
        self._drawn = drawn
        self._subject = subject
        self._countdown = countdown
        self._adapter, self._upgrade = subject.adapter, subject.upgrade
        capabilities = subject.adapter.capabilities.under(drawn.case.script.options)
        self._features = capabilities.features
        self._options = capabilities.with_defaults(drawn.case.script.options)
        tasks: dict[str, Task] = {}
        self._asks: dict[str, Ask] = {}
        for step in drawn.case.workflow.steps():
            if isinstance(step, Task):
                tasks[step.id] = step
            elif isinstance(step, Ask):
                self._asks[step.id] = step
        # Run names are unique, since an engine's storage may outlive a case or be shared between processes.
        self._names = [f"run-{secrets.token_hex(6)}-{run}" for run in range(len(drawn.expected))]
        self._performer = Performer(tasks, drawn.expected)
        self._probe = Probe(self._performer.perform, countdown.grant)
        self._session: Session | None = None
        self._request = Request(0)
        self._reading_record = False

    def play(self) -> None:
        drawn = self._drawn
        self._begin_call()
        session = self._open(None)
        humans = [Human(run, expected, self._asks, self._features) for run, expected in enumerate(drawn.expected)]
        queue = deque((human, conversation(human, drawn.case.script)) for human in humans)
        while queue:
            human, requests = entry = queue.popleft()
            if (request := next(requests, None)) is None:
                continue
            session, outcome = self._send(session, request)
            if not request.stray:
                human.pending = distinct(outcome.pending) if outcome.status == "paused" else ()
            queue.append(entry)
        if not self._features.isdisjoint(RECORD_FEATURES):
            self._reading_record = True
            for run in sorted(self.history.ended):
                self._request = Request(run)
                self._begin_call()
                if record := session.record(self._names[run]):
                    self._blame(slip_in_record(record))
                    self.history.records[run] = record

    def broken_by(self, breakdown: Breakdown) -> History:
        """A copy of the history, since a thread that hung may yet wake up."""
        self._blame(self._performer.misuse)
        if self._performer.tasks_left < 0:
            breakdown = Breakdown("runaway", "tasks ran over and over")
        history = History(list(self.history.turns), dict(self.history.records))
        if self._reading_record:
            history.records[self._request.run] = breakdown
        else:
            history.turns.append(Turn(self._request, list(self._probe.log), breakdown))
        return history

    def close(self) -> None:
        self._begin_call(last=True)
        self._close_session()

    def _begin_call(self, *, last: bool = False) -> None:
        if breakdown := self._countdown.begin_call(self._subject.timeout, last=last):
            raise _Foreseen(breakdown)

    def _close_session(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def _open(self, saved: str | None) -> Session:
        session = self._adapter.open(self._drawn.case.workflow, self._probe, self._options, saved)
        if session is None:
            self._blame("returned no session from open()")
        self._session = session
        return session

    def _send(self, session: Session, request: Request) -> tuple[Session, Outcome]:
        self._request, self._performer.run = request, request.run
        if self._upgrade and request.deliveries:
            request.cold, self._adapter, self._upgrade = True, self._upgrade, None
        self._begin_call()
        if request.cold:
            saved = session.save()
            self._close_session()
            session = self._open(saved)
        name = self._names[request.run]
        if request.deliveries:
            self._probe.seconds += WAIT_SECONDS
            bare = request.bare
            answers = [Answer(sent.step, copied(sent.value), None if bare else sent.id) for sent in request.deliveries]
            outcome = session.resume(name, answers)
        else:
            outcome = session.start(name)
        self._blame(self._performer.misuse or slip_in_outcome(outcome, self._asks, by_id="by-id" in self._features))
        for ask in outcome.pending:
            ask.lane = as_lane(ask.lane)
        if outcome.error is not None:
            outcome = replace(outcome, error=str(outcome.error)[:_MAX_ERROR])
        self.history.turns.append(Turn(request, self._probe.log, outcome))
        self._probe.log = []
        return session, outcome

    def _blame(self, slip: str | None) -> None:
        if slip:
            raise AdapterError(f"the {self._adapter.name} adapter {slip}")
