"""Shows that a campaign is alive: a bar in a terminal, and in a log a line now and then and one for each finding."""

import time
from typing import Final

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from loopcheck.campaign.events import Event, Found, Progressed, Shrinking, Started
from loopcheck.reporting import narrative
from loopcheck.reporting.terminal import Terminal
from loopcheck.text import counted

SECONDS_BETWEEN_LINES = 10.0
_SECONDS_BETWEEN_FRAMES: Final = 0.1


class ProgressDisplay:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        stderr = Console(stderr=True)
        columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
        # It draws only when told to, since a thread of its own could hold a lock at the moment of a fork.
        bar = Progress(
            *columns, console=stderr, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        )
        self._bar = bar if stderr.is_terminal else None
        self._task = bar.add_task("starting", total=None)
        self._started = self._drawn_at = self._logged_at = time.monotonic()
        self._seconds: float | None = None
        self._cases = self._findings = 0
        self._activity = ""

    def on_event(self, event: Event) -> None:
        match event:
            case Started():
                self._terminal.say(f"loopcheck: {event.engine} {event.version}, seed {event.seed}", "bold")
                self._seconds = event.seconds if event.cases is None else None
                if self._bar:
                    self._bar.update(self._task, total=self._seconds or event.cases)
                    self._bar.start()
            case Progressed():
                self._cases = event.cases
            case Shrinking():
                self._activity = f"; shrinking case {event.number:,} ({event.invariant})"
            case Found(finding):
                self._findings, self._activity = self._findings + 1, ""
                if not self._terminal.is_interactive:
                    self._terminal.say(f"Found {narrative.title(finding)}\n    {narrative.headline(finding)}")
        self._refresh()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _refresh(self) -> None:
        now = time.monotonic()
        state = f"{counted(self._cases, 'case')}, {self._findings:,} shrunk{self._activity}"
        if self._bar and now > self._drawn_at + _SECONDS_BETWEEN_FRAMES:
            self._drawn_at = now
            done = now - self._started if self._seconds else self._cases
            self._bar.update(self._task, completed=done, description=state, refresh=True)
        if not self._terminal.is_interactive and now > self._logged_at + SECONDS_BETWEEN_LINES:
            self._logged_at = now
            self._terminal.say(f"After {now - self._started:.0f} s: {state}")
