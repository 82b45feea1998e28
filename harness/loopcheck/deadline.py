"""A time limit on code that may never return."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable

from loopcheck.errors import EngineHang

_REPEAT_SECONDS = 1.0  # in case the engine swallows the first interruption


def call_within(seconds: float, function: Callable[[], None], extra_seconds: Callable[[], float]) -> None:
    """Call `function`, or raise `EngineHang` when the time, and any granted meanwhile, is up."""
    end = time.monotonic() + seconds

    def time_left() -> float:
        return end + extra_seconds() - time.monotonic()

    if threading.current_thread() is threading.main_thread() and hasattr(signal, "setitimer"):
        _call_with_alarm(seconds, function, time_left)
    else:
        _call_in_thread(function, time_left)


def _call_with_alarm(seconds: float, function: Callable[[], None], time_left: Callable[[], float]) -> None:
    def expire(*_: object) -> None:
        if time_left() <= 0:
            raise EngineHang

    outer_handler = signal.signal(signal.SIGALRM, expire)
    outer_timer = signal.setitimer(signal.ITIMER_REAL, seconds, _REPEAT_SECONDS)
    try:
        function()
    finally:
        signal.setitimer(signal.ITIMER_REAL, *outer_timer)
        signal.signal(signal.SIGALRM, outer_handler)


def _call_in_thread(function: Callable[[], None], time_left: Callable[[], float]) -> None:
    raised: list[BaseException] = []

    def call() -> None:
        try:
            function()
        except BaseException as error:
            raised.append(error)

    thread = threading.Thread(target=call, name="loopcheck-case", daemon=True)
    thread.start()
    while thread.is_alive() and (left := time_left()) > 0:
        thread.join(left)
    if thread.is_alive():
        # This ends a thread that spins. One that is blocked ends when its session is closed, or with the process.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(EngineHang))
        raise EngineHang
    if raised:
        raise raised[0]
