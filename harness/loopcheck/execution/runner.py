"""Plays a case against an engine and records what happens. It judges nothing."""

import itertools
import secrets
import time
import traceback
from collections import deque
from dataclasses import dataclass, field
from typing import Final

from loopcheck.contract.adapter import DEFAULT_TIMEOUT, RECORD_FEATURES, Adapter, Session
from loopcheck.contract.messages import Answer, Outcome, distinct
from loopcheck.contract.probe import Probe, as_lane
from loopcheck.contract.requests import Request
from loopcheck.contract.slips import slip_in_outcome, slip_in_record
from loopcheck.errors import AdapterError, EngineCrash, EngineHang, UsageError
from loopcheck.execution.deadline import call_within
from loopcheck.execution.history import Breakdown, History, Turn
from loopcheck.execution.human import Human
from loopcheck.execution.interruption import Interrupted, Interruption
from loopcheck.execution.performer import Performer
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.values import copied
from loopcheck_strategies.workflow import Ask, Task

WAIT_SECONDS: Final = 1000.0
"""How long the human takes over each answer, on the injected clock."""

# Run names are unique, since an engine's storage may outlive a case or be shared between processes.
_RUN_PREFIX: Final = secrets.token_hex(4)
_run_numbers = itertools.count(1)


@dataclass(frozen=True)
class Subject:
    """What is under test. With `upgrade`, that build takes over at the first answer, from saved state."""

    adapter: Adapter
    upgrade: Adapter | None = None
    timeout: float = DEFAULT_TIMEOUT
    interruption: Interruption = field(default_factory=Interruption)


def execute(drawn: Drawn, subject: Subject) -> History:
    execution = _Execution(drawn, subject)
    try:
        try:
            call_within(subject.timeout, execution.play, lambda: execution.seconds_not_hung, subject.interruption)
        except EngineHang:
            return execution.broken_by(Breakdown("hang", f"no reply in {subject.timeout:g} s"))
        except EngineCrash as crash:
            return execution.broken_by(Breakdown("crash", str(crash)))
        finally:
            execution.close()
    except (UsageError, Interrupted):
        raise
    except Exception as error:
        raise AdapterError(f"the {subject.adapter.name} adapter failed:\n{traceback.format_exc().rstrip()}") from error
    return execution.history


class _Execution:
    def __init__(self, drawn: Drawn, subject: Subject) -> None:
        self.history = History()
        self._drawn = drawn
        self._subject = subject
        self._adapter = subject.adapter
        capabilities = subject.adapter.capabilities
        self._features = capabilities.features
        self._options = capabilities.with_defaults(drawn.case.script.options)
        tasks: dict[str, Task] = {}
        self._asks: dict[str, Ask] = {}
        for step in drawn.case.workflow.steps():
            if isinstance(step, Task):
                tasks[step.id] = step
            elif isinstance(step, Ask):
                self._asks[step.id] = step
        self._names = [f"run-{_RUN_PREFIX}-{next(_run_numbers)}" for _ in drawn.expected]
        self._performer = Performer(tasks, drawn.expected)
        self.probe = Probe(self._performer.perform)
        self._session: Session | None = None
        self._request = Request(0)
        self._reading_record = False
        self._started = self._last_sent = time.monotonic()

    @property
    def seconds_not_hung(self) -> float:
        """The timeout starts anew with each request, so that a long case on a slow engine is no hang."""
        return self._last_sent - self._started + self.probe.waited

    def play(self) -> None:
        drawn = self._drawn
        session = self._open(None)
        humans = [
            Human(run, drawn.case.script, expected, self._asks, self._features)
            for run, expected in enumerate(drawn.expected)
        ]
        queue = deque((human, human.requests()) for human in humans)
        ended = set()
        while queue:
            human, requests = entry = queue.popleft()
            if (request := next(requests, None)) is None:
                continue
            session, outcome = self._send(session, request)
            if not request.stray:
                human.pending = distinct(outcome.pending) if outcome.status == "paused" else ()
                if outcome.status in ("done", "failed"):
                    ended.add(request.run)
            queue.append(entry)
        if not self._features.isdisjoint(RECORD_FEATURES):
            self._reading_record = True
            for run in sorted(ended):
                self._request = Request(run)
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
            history.turns.append(Turn(self._request, list(self.probe.log), breakdown))
        return history

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()

    def _open(self, saved: str | None) -> Session:
        session = self._adapter.open(self._drawn.case.workflow, self.probe, self._options, saved)
        if session is None:
            self._blame("returned no session from open()")
        self._session = session
        return session

    def _send(self, session: Session, request: Request) -> tuple[Session, Outcome]:
        self._request, self._performer.run, self._last_sent = request, request.run, time.monotonic()
        upgrade = self._subject.upgrade
        if upgrade and request.deliveries and self._adapter is not upgrade:
            request.cold, self._adapter = True, upgrade
        if request.cold:
            saved = session.save()
            self.close()
            session = self._open(saved)
        name = self._names[request.run]
        if request.deliveries:
            self.probe.seconds += WAIT_SECONDS
            bare = request.bare
            answers = [Answer(sent.step, copied(sent.value), None if bare else sent.id) for sent in request.deliveries]
            outcome = session.resume(name, answers)
        else:
            outcome = session.start(name)
        self._blame(self._performer.misuse or slip_in_outcome(outcome, self._asks, by_id="by-id" in self._features))
        for ask in outcome.pending:
            ask.lane = as_lane(ask.lane)
        self.history.turns.append(Turn(request, self.probe.log, outcome))
        self.probe.log = []
        return session, outcome

    def _blame(self, slip: str | None) -> None:
        if slip:
            raise AdapterError(f"the {self._adapter.name} adapter {slip}")
