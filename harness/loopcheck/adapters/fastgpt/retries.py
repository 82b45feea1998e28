"""When to try again, and how long to wait first."""

import logging
import time
from collections.abc import Callable
from typing import Final, NamedTuple

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from loopcheck.errors import UsageError

MAX_TRIES: Final = 5
_BACKOFF: Final = wait_exponential()

log = logging.getLogger("loopcheck.fastgpt")


class Patience(NamedTuple):
    """How a request keeps the deployment's delays out of the case's time limit. A `Probe` has both."""

    wait: Callable[[float], None] = time.sleep
    grant: Callable[[float], None] = lambda seconds: None


class Trouble(UsageError):
    """The deployment failed in a way that may pass, and that says nothing about how it runs workflows."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        """`seconds` is the wait that is known to be right, if any."""
        super().__init__(message)
        self.seconds = seconds


def retrying(trouble: type[Trouble], patience: Patience) -> Retrying:
    """Tries again after this kind of trouble, and in the end raises the last one."""
    return Retrying(
        sleep=patience.wait,
        stop=stop_after_attempt(MAX_TRIES),
        wait=_seconds_to_wait,
        retry=retry_if_exception_type(trouble),
        before_sleep=lambda state: log.warning("Trying again in %g s: %s", state.upcoming_sleep, _error(state)),
        reraise=True,
    )


def _seconds_to_wait(state: RetryCallState) -> float:
    error = _error(state)
    return error.seconds if isinstance(error, Trouble) and error.seconds is not None else _BACKOFF(state)


def _error(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
