"""A time limit on code that may never return."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable

from loopcheck.errors import EngineHang
from loopcheck.execution.interruption import POLL_SECONDS, Interrupted, Interruption

_REPEAT_SECONDS = 1.0  # in case the engine swallows the first interruption


def call_within(
    seconds: float, function: Callable[[], None], extra_seconds: Callable[[], float], interruption: Interruption
) -> None:
    """Call `function`, or raise `EngineHang` when the time, and any granted meanwhile, is up."""
    end = time.monotonic() + seconds

    def time_left() -> float:
        return end + extra_seconds() - time.monotonic()

    try:
        if threading.current_thread() is threading.main_thread() and hasattr(signal, "setitimer"):
            _call_with_alarm(seconds, function, time_left, interruption)
        elif not interruption.requested:
            _call_in_thread(function, time_left, interruption)
    finally:
        # An engine may make anything of being interrupted, so neither its result nor its error is evidence.
        if interruption.requested:
            raise Interrupted from None


def _call_with_alarm(
    seconds: float, function: Callable[[], None], time_left: Callable[[], float], interruption: Interruption
) -> None:
    def expire(*_: object) -> None:
        if time_left() <= 0:
            raise EngineHang

    outer_handler = signal.signal(signal.SIGALRM, expire)
    outer_timer = signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
    try:
        interruption.main_thread_in_case = True
        if not interruption.requested:
            function()
    finally:
        interruption.main_thread_in_case = False
        signal.setitimer(signal.ITIMER_REAL, *outer_timer)
        signal.signal(signal.SIGALRM, outer_handler)


def _call_in_thread(function: Callable[[], None], time_left: Callable[[], float], interruption: Interruption) -> None:
    raised: list[BaseException] = []

    def call() -> None:
        try:
            function()
        except BaseException as error:
            raised.append(error)

    thread = threading.Thread(target=call, name="loopcheck-case", daemon=True)
    thread.start()
    while thread.is_alive() and time_left() > 0 and not interruption.requested:
        thread.join(POLL_SECONDS)
    if thread.is_alive():
        # This ends a thread that spins. One that is blocked ends when its session is closed, or with the process.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(EngineHang))
        raise EngineHang
    if raised:
        raise raised[0]
