"""Variants of the reference adapter, for `loopcheck serve --engine served_adapters:NAME`."""

import os
import subprocess
from pathlib import Path

from loopcheck import MISSING, EngineCrash, Outcome, Session
from loopcheck.adapters.reference import ReferenceAdapter

print("a banner on import", flush=True)


class Noisy(ReferenceAdapter):
    def open(self, workflow, probe, options, saved):
        print("from Python", flush=True)
        os.write(1, b"from C\n")
        subprocess.run("echo from a child; cat", shell=True, check=True)
        return super().open(workflow, probe, options, saved)


class Logging(ReferenceAdapter):
    """Writes down which process opened each session."""

    def open(self, workflow, probe, options, saved):
        assert "cold_process" not in options
        with Path(os.environ["OPENED_BY"]).open("a") as log:
            print(os.getpid(), file=log)
        return super().open(workflow, probe, options, saved)


class ExitsOnce(ReferenceAdapter):
    def open(self, workflow, probe, options, saved):
        marker = Path(os.environ["EXITED"])
        if saved and not marker.exists():
            marker.touch()
            os._exit(3)
        return super().open(workflow, probe, options, saved)


class Remembering(ReferenceAdapter):
    """Crashes with the number of workflow objects that it has been given."""

    def __init__(self):
        super().__init__()
        self.given = {}

    def open(self, workflow, probe, options, saved):
        self.given[id(workflow)] = workflow
        raise EngineCrash(f"{len(self.given)} {workflow.variables}")


class RateLimited(ReferenceAdapter):
    def open(self, workflow, probe, options, saved):
        probe.wait(3)
        return super().open(workflow, probe, options, saved)


class Odd(ReferenceAdapter, Session):
    """Reads values that JSON cannot carry, and replies with the clock."""

    def open(self, workflow, probe, options, saved):
        self.probe = probe
        return self

    def start(self, run):
        before = self.probe.clock()
        output = self.probe.task("task1", [MISSING, None, 1, 1.0, True, (1,), [{1}], float("nan"), "é\n"], ["a"])
        return Outcome("done", replies=[repr(value) for value in (before, output, self.probe.clock())])

    def resume(self, run, answers):
        raise KeyError("a slip in the adapter")

    def record(self, run):
        return None
