"""Reports a checkpointer's writes to the probe, in an order that is the same on every run."""

from collections.abc import Callable
from concurrent.futures import wait
from functools import cache, wraps
from typing import Any

from langgraph.pregel._executor import BackgroundExecutor


def report_writes(saver: Any, before_write: Callable[[], None], *, natively_async: bool) -> None:
    """The async methods of the in-memory saver only call its sync ones."""
    _await_reported_writes()
    for name in ("aput", "aput_writes") if natively_async else ("put", "put_writes"):
        setattr(saver, name, _reporting(getattr(saver, name), before_write, is_async=natively_async))


def _reporting(write: Any, before_write: Callable[[], None], *, is_async: bool) -> Any:
    def now(*arguments: Any, **settings: Any) -> Any:
        before_write()
        return write(*arguments, **settings)

    async def when_awaited(*arguments: Any, **settings: Any) -> Any:
        return await now(*arguments, **settings)

    reporting: Any = wraps(write)(when_awaited if is_async else now)
    reporting.is_reported = True
    return reporting


@cache
def _await_reported_writes() -> None:
    """A sync graph hands its writes to threads, which race. Waiting for each gives the schedule of a fast disk."""
    submit = BackgroundExecutor.submit

    def submit_in_order(self: Any, function: Any, *arguments: Any, **settings: Any) -> Any:
        future = submit(self, function, *arguments, **settings)
        puts = getattr(function, "__name__", "") == "_checkpointer_put_after_previous"
        if hasattr(function.__self__.checkpointer.put if puts else function, "is_reported"):
            wait([future])
        return future

    BackgroundExecutor.submit = submit_in_order  # type: ignore[method-assign, assignment]
