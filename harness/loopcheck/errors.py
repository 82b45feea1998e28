"""Whose fault an error is: the user's, the adapter's or the engine's."""

from traceback import TracebackException

from loopcheck_strategies.errors import UsageError

__all__ = ["AdapterError", "EngineCrash", "EngineHang", "ProcessDied", "StepFailed", "UsageError"]


class AdapterError(UsageError):
    """The adapter is broken, so the case says nothing about the engine."""


class EngineCrash(Exception):
    """The engine raised, exited or sent nonsense. The message should read `ErrorType: text`."""

    @classmethod
    def from_exception(cls, error: BaseException) -> "EngineCrash":
        text = TracebackException(type(error), error, None, compact=True)  # which survives a broken `__str__`
        return cls(f"{type(error).__name__}: {text}")


class EngineHang(BaseException):
    """The case ran out of time. Not an `Exception`, so that no engine's error handling swallows it."""


class ProcessDied(Exception):
    """The probe raises this where a crash strikes, and at every task and write after it, until the session closes."""


class StepFailed(Exception):
    """The probe raises this in a step that is to fail once. The request should end as `failed`."""
