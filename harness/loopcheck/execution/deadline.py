"""A time limit on code that runs in this process. A campaign needs none, as it stops its workers from outside."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable
from typing import Final

from loopcheck.errors import EngineHang
from loopcheck.execution.countdown import Countdown

_POLL_SECONDS: Final = 0.1


def call_within(countdown: Countdown, function: Callable[[], None]) -> None:
    """Call `function`, or raise `EngineHang` when the countdown runs out."""
    if threading.current_thread() is threading.main_thread() and hasattr(signal, "setitimer"):
        _call_with_alarm(countdown, function)
    else:
        _call_in_thread(countdown, function)


def _call_with_alarm(countdown: Countdown, function: Callable[[], None]) -> None:
    def expire(*_: object) -> None:
        if time.monotonic() > countdown.deadline:
            raise EngineHang

    outer_handler = signal.signal(signal.SIGALRM, expire)
    outer_timer = signal.setitimer(signal.ITIMER_REAL, _POLL_SECONDS, _POLL_SECONDS)
    try:
        function()
    finally:
        signal.setitimer(signal.ITIMER_REAL, *outer_timer)
        signal.signal(signal.SIGALRM, outer_handler)


def _call_in_thread(countdown: Countdown, function: Callable[[], None]) -> None:
    raised: list[BaseException] = []

    def call() -> None:
        try:
            function()
        except BaseException as error:
            raised.append(error)

    thread = threading.Thread(target=call, name="loopcheck-case", daemon=True)
    thread.start()
    while thread.is_alive() and time.monotonic() < countdown.deadline:
        thread.join(_POLL_SECONDS)
    if thread.is_alive():
        # This ends a thread that spins. One that is blocked ends when its session is closed, or with the process.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(EngineHang))
        raise EngineHang
    if raised:
        raise raised[0]
