"""Lets a campaign stop waiting for its cases, even those that hang."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Final

POLL_SECONDS: Final = 0.1


class Interrupted(Exception):
    """The case was dropped, and says nothing about the engine."""


class Interruption:
    def __init__(self) -> None:
        self.requested = False
        self.main_thread_in_case = False

    def request(self) -> None:
        """From a signal handler, this raises into the main thread's case, as nothing else ends a blocking call."""
        self.requested = True
        if self.main_thread_in_case and threading.current_thread() is threading.main_thread():
            self.main_thread_in_case = False
            raise KeyboardInterrupt

    def wait_for(self, future: "Future[Any]") -> bool:
        """Whether it ended before the interruption."""
        while not self.requested:
            with suppress(TimeoutError):
                future.exception(POLL_SECONDS)
                return True
        return False
