"""The time that is left for the call into the engine that is under way."""

import math
import time

from loopcheck.execution.history import Breakdown


class Countdown:
    """It starts anew with each call, so that a long case on a slow engine is no hang."""

    deadline = math.inf
    """On the clock of `time.monotonic`."""

    def begin_call(self, seconds: float, *, last: bool = False) -> Breakdown | None:
        """If this call is already known to break down, that is returned, and the call is not to be made."""
        self.deadline = time.monotonic() + seconds
        return None

    def grant(self, seconds: float) -> None:
        self.deadline += seconds
