"""The base of adapters that compile a workflow to Python source, run that source, and export the same source.

Such an adapter has a *runtime* module that imports its engine and nothing of loopcheck. The generated source is
executed with that module's names in scope, and defines `build`. The runtime defines

    class Engine:
        def __init__(self, build, task, options, saved): ...
        def start(self, run) -> outcome
        def resume(self, run, answers) -> outcome
        def save(self) -> str
        def record(self, run) -> record
        def close(self)

where `task` is `Probe.task`, and answers, outcomes and records are dicts with the fields of `Answer`, `Outcome` and
`Record`.
"""

import traceback
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import ModuleType
from typing import Any

from pydantic import TypeAdapter

from loopcheck.contract.adapter import Adapter, Export, Session
from loopcheck.contract.messages import Answer, Outcome, Pending, Record
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import EngineCrash
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Workflow

_RECORD: TypeAdapter[Record | None] = TypeAdapter(Record | None)


class NativeAdapter(Adapter):
    runtime: ModuleType
    engine_package: str
    """An exception is the engine's crash if it passed through this package, and otherwise the adapter's fault."""

    @abstractmethod
    def source(self, workflow: Workflow, options: Options) -> str:
        """Python source that defines `build`."""

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        build = _define_build(self.source(workflow, options), self.runtime)
        return _NativeSession(self.engine_package, lambda: self.runtime.Engine(build, probe.task, options, saved))

    def export(self, reproduction: Reproduction) -> Export:
        from loopcheck.adapters.native_export import standalone_script

        source = self.source(reproduction.workflow, reproduction.options)
        return Export(standalone_script(self.runtime, source, reproduction, self.capabilities), ".py")


@lru_cache(maxsize=64)
def _define_build(source: str, runtime: ModuleType) -> Any:
    namespace = dict(vars(runtime))
    exec(compile(source, "<workflow>", "exec"), namespace)
    return namespace["build"]


def _outcome(plain: dict[str, Any]) -> Outcome:
    pending = [Pending(ask["step"], ask["id"], tuple(ask["lane"])) for ask in plain.get("pending", ())]
    return Outcome(plain["status"], pending, plain.get("replies", ()), plain.get("error"))


class _NativeSession(Session):
    def __init__(self, engine_package: str, make_engine: Callable[[], Any]) -> None:
        self._engine_package = engine_package
        self._engine = self._call(make_engine)

    def start(self, run: str) -> Outcome:
        return _outcome(self._call(self._engine.start, run))

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        plain = [{"step": answer.step, "value": answer.value, "id": answer.id} for answer in answers]
        return _outcome(self._call(self._engine.resume, run, plain))

    def save(self) -> str:
        return str(self._call(self._engine.save))

    def record(self, run: str) -> Record | None:
        return _RECORD.validate_python(self._call(self._engine.record, run))

    def close(self) -> None:
        self._engine.close()

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
            if any(module.partition(".")[0] == self._engine_package for module in modules):
                raise EngineCrash.from_exception(error) from error
            raise
