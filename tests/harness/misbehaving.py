"""The reference adapter with misbehaviour added at its boundary, where no fault of the engine could put it."""

import itertools
import time
from dataclasses import replace

from loopcheck import Session, engine_errors
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck_strategies.capabilities import ACTION_FEATURES


class Meddling(ReferenceAdapter):
    """Calls `on_resume` before every resume, and lets `on_outcome` change what comes back."""

    capabilities = replace(
        ReferenceAdapter.capabilities, features=ReferenceAdapter.capabilities.features - ACTION_FEATURES
    )
    isolated = False  # some count their resumes

    def on_resume(self, answers):
        pass

    def on_outcome(self, outcome):
        return outcome

    def open(self, workflow, probe, options, saved):
        return _MeddlingSession(self, super().open(workflow, probe, options, saved))


class _MeddlingSession(Session):
    def __init__(self, adapter, inner):
        self.adapter, self.inner = adapter, inner
        self.save, self.record = inner.save, inner.record

    def start(self, run):
        return self.adapter.on_outcome(self.inner.start(run))

    def resume(self, run, answers):
        self.adapter.on_resume(answers)
        return self.adapter.on_outcome(self.inner.resume(run, answers))


class CrashesOnFalse(Meddling):
    def on_resume(self, answers):
        with engine_errors():
            if answers[0].value is False:
                raise KeyError("[bold]\x1b[31m")


class CrashesNowAndThen(Meddling):
    def __init__(self):
        super().__init__()
        self.resumes = itertools.count(1)

    def on_resume(self, answers):
        with engine_errors():
            if next(self.resumes) == 40:
                raise TimeoutError


class HangsOnFalse(Meddling):
    def on_resume(self, answers):
        while answers[0].value is False:
            time.sleep(0.01)


class HangsInThreads(HangsOnFalse):
    concurrency = 2


class BrokenAdapter(Meddling):
    def on_resume(self, answers):
        raise AttributeError("a slip in the adapter")


class AlwaysFails(Meddling):
    def on_outcome(self, outcome):
        outcome.status = "failed"
        return outcome


class LosesReplies(Meddling):
    def on_outcome(self, outcome):
        outcome.replies = ()
        return outcome


class OnNull(Meddling):
    """Does what it is given when an answer is null."""

    def __init__(self, misdeed):
        super().__init__()
        self.misdeed = misdeed

    def on_resume(self, answers):
        if answers[0].value is None:
            with engine_errors():
                self.misdeed()


class Down(Meddling):
    """Its database goes away for the resumes whose numbers, counted in each process, are in `outage`."""

    def __init__(self, faults=(), outage=range(10**9)):
        super().__init__(faults)
        self.outage, self.resumes = outage, itertools.count()

    def on_resume(self, answers):
        with engine_errors():
            if next(self.resumes) in self.outage:
                raise ConnectionError("the database is unreachable")


class OtherFormat(ReferenceAdapter):
    """Right by itself, but it reads nothing that another build has saved."""

    def open(self, workflow, probe, options, saved):
        with engine_errors():
            session = super().open(workflow, probe, options, saved and saved.split("v2:", 1)[1])
        save = session.save
        session.save = lambda: f"v2:{save()}"
        return session
