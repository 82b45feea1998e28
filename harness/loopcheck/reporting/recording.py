"""A campaign whose findings reach the disk however it ends."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.events import Event, Found, Started
from loopcheck.campaign.report import Report
from loopcheck.campaign.settings import Settings
from loopcheck.reporting.folder import OutputFolder, save_case


class Recording:
    """With `out`, it writes every report there. Without, it saves only the failing cases, if it has a `fallback`."""

    def __init__(
        self,
        settings: Settings,
        out: Path | None,
        listener: Callable[[Event], None] = lambda event: None,
        fallback: Path | None = None,
    ) -> None:
        self.interrupted = False
        self._settings = settings
        self._out = out
        self._fallback = fallback
        self._listener = listener
        self._started = False
        self._output: OutputFolder | None = None
        self._campaign = Campaign(settings, self._listen)
        self.report = self._campaign.report

    def run(self) -> Report:
        self._output = OutputFolder(self._out) if self._out else None
        try:
            self._campaign.run()
            self._started = True
            if self._output and self.report.findings and not self.interrupted:
                from loopcheck.reporting.scripts import scripts_for_findings

                self._output.scripts = scripts_for_findings(self._settings, self.report, lambda: self.interrupted)
        finally:
            try:
                self._write()
            finally:
                if self._output:
                    self._output.close()
        return self.report

    def run_until_signalled(self) -> None:
        """For a program, which may take Ctrl-C and SIGTERM over, as a library call may not."""
        with suppress(KeyboardInterrupt), _on_signals(self._wind_down):
            self.run()

    def _write(self) -> None:
        """An engine that could not even be loaded leaves no report."""
        if self._output and self._started:
            self._output.write(self.report)
        elif self._fallback:
            for finding in self.report.shrunk_cases:
                save_case(self._fallback, finding)

    def _listen(self, event: Event) -> None:
        self._started |= isinstance(event, Started)
        if isinstance(event, Found):
            if self._output:
                self._output.add(event.finding)
            elif self._fallback:
                save_case(self._fallback, event.finding)
        self._listener(event)

    def _wind_down(self) -> None:
        self.interrupted = True
        self._campaign.interrupt()


@contextmanager
def _on_signals(wind_down: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM winds the campaign down. A second one raises wherever it lands."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()

    def first(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
        wind_down()

    previous = [signal.signal(number, first) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
