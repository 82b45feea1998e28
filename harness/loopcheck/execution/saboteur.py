"""Counts the points that a request passes, and strikes at the one that the script names."""

from collections.abc import Container
from threading import Lock

from loopcheck.contract.probe import Point
from loopcheck.errors import ProcessDied, StepFailed
from loopcheck_strategies.actions import CrashRequest, FailOnce


class Saboteur:
    def __init__(self) -> None:
        self.struck: str | None = None
        self._action: CrashRequest | FailOnce | None = None
        self._spared: Container[str] = ()
        self._passed = 0
        self._lock = Lock()

    def arm(self, action: CrashRequest | FailOnce | None, spared: Container[str] = ()) -> None:
        self._action, self._spared, self._passed, self.struck = action, spared, 0, None

    def reach(self, point: Point, step: str) -> None:
        action = self._action
        if action is None:
            return
        with self._lock:
            if point == action.at and step not in self._spared and not self.struck:
                self._passed += 1
                if self._passed == action.nth:
                    self.struck = step or f"write {action.nth}"
                    if isinstance(action, FailOnce):
                        raise StepFailed(f"{step} failed once")
            if self.struck and isinstance(action, CrashRequest):
                raise ProcessDied("the process died")
