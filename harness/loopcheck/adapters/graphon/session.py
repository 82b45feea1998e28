"""The runs of one workflow. A warm resume runs the same graphon engine again; a cold one loads its snapshot."""

import json
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Final

from pydantic import TypeAdapter

from loopcheck.adapters.graphon.host import Build
from loopcheck.adapters.graphon.runtime import Run, Store
from loopcheck.contract.adapter import Session
from loopcheck.contract.messages import Answer, Outcome, Record, View
from loopcheck.contract.probe import Probe
from loopcheck.errors import EngineCrash

_RECORD: Final = TypeAdapter[Record | None](Record | None)


class GraphonSession(Session):
    def __init__(self, build: Build, probe: Probe, saved: str | None, *, has_views: bool) -> None:
        self._has_views = has_views
        self._build, self._probe = build, probe
        self._stores = {run: Store(**store) for run, store in json.loads(saved or "{}").items()}
        self._live: dict[str, Run] = {}

    def start(self, run: str) -> Outcome:
        self._stores[run] = Store()
        return self.resume(run, [])

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        self._stores[run].answers.update({str(answer.id): answer.value for answer in answers})
        with _graphon_errors():
            return self._loaded(run).advance()

    def views(self, run: str) -> Sequence[View]:
        with _graphon_errors():
            return self._loaded(run).views() if self._has_views else ()

    def _loaded(self, run: str) -> Run:
        if run not in self._live:
            self._live[run] = Run(run, self._build, self._probe, self._stores[run])
        return self._live[run]

    def save(self) -> str:
        with _graphon_errors():
            for run in self._live.values():
                run.store.snapshot = None if run.store.record else run.state.dumps()
        return json.dumps({run: asdict(store) for run, store in self._stores.items()})

    def record(self, run: str) -> Record | None:
        return _RECORD.validate_python(self._stores[run].record)

    def close(self) -> None:
        for run in self._live.values():
            run.engine.request_abort()  # Ends the threads of a run that hangs.


@contextmanager
def _graphon_errors() -> Iterator[None]:
    """An exception is the engine's crash if it passed through graphon, and otherwise the adapter's fault."""
    try:
        yield
    except Exception as error:
        modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
        if any(module.partition(".")[0] == "graphon" for module in modules):
            raise EngineCrash.from_exception(error) from error
        raise
