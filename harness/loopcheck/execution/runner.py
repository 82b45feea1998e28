"""Plays a case against an engine and records what happens. It judges nothing."""

import traceback
from collections import deque
from collections.abc import Callable
from typing import TypeAlias

from loopcheck.errors import AdapterError, EngineCrash, EngineHang, UsageError
from loopcheck.execution.actions import conversation
from loopcheck.execution.countdown import Countdown
from loopcheck.execution.deadline import call_within
from loopcheck.execution.history import Breakdown, History
from loopcheck.execution.human import Human
from loopcheck.execution.stage import MAX_ERROR, Foreseen, Stage
from loopcheck.execution.subject import Subject
from loopcheck_strategies.grammar import Drawn

__all__ = ["Execute", "Subject", "TimeLimit", "execute"]

Execute: TypeAlias = Callable[[Drawn, Subject], History]
TimeLimit: TypeAlias = Callable[[Countdown, Callable[[], None]], None]


def execute(
    drawn: Drawn, subject: Subject, countdown: Countdown | None = None, time_limit: TimeLimit = call_within
) -> History:
    countdown = countdown or Countdown()
    stage = Stage(drawn, subject, countdown)

    def attempt(calls: Callable[[], None]) -> Breakdown | None:
        try:
            time_limit(countdown, calls)
        except Foreseen as foreseen:
            return foreseen.breakdown
        except EngineHang:
            return Breakdown.hang(subject.timeout)
        except EngineCrash as crash:
            return Breakdown("crash", str(crash)[:MAX_ERROR])
        except (UsageError, KeyboardInterrupt):
            raise
        except BaseException as error:
            name = subject.adapter.name
            raise AdapterError(f"the {name} adapter failed:\n{traceback.format_exc().rstrip()}") from error
        return None

    try:
        breakdown = attempt(lambda: _play(stage))
        history = stage.broken_by(breakdown) if breakdown else stage.history
    finally:
        countdown.grant(subject.timeout)
        closing = attempt(stage.close)
    if not breakdown:
        history.closing = closing
    return history


def _play(stage: Stage) -> None:
    """The runs take turns, a request at a time."""
    stage.open()
    drawn = stage.drawn
    humans = [Human(run, expected, stage.asks, stage.features) for run, expected in enumerate(drawn.expected)]
    queue = deque(conversation(stage, human) for human in humans)
    while queue:
        turns = queue.popleft()
        if next(turns, None):
            queue.append(turns)
    stage.read_records()
