"""What loopcheck needs from an engine. docs/adapters.md is the guide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from types import TracebackType
from typing import Annotated, Final, NamedTuple

from pydantic import Field, InstanceOf, StrictBool, StrictStr

from loopcheck.contract.messages import Answer, Outcome, Overlapped, Record, View
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import AdapterError, EngineCrash, EngineHang, StepFailed, UsageError
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.declared import Count
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Workflow

DEFAULT_TIMEOUT: Final = 30.0
MAX_TIMEOUT: Final = 86_400
COLD_PROCESS: Final = "cold_process"
"""The option that says in which process a cold resume goes on, for an engine that runs in processes of its own."""
JUDGED_BY_CONTROL: Final = frozenset({"partial-record", "counters"})
RECORD_FEATURES: Final = JUDGED_BY_CONTROL | {"record", "points", "seconds"}


class Export(NamedTuple):
    """A reproduction that runs without loopcheck, and the file suffix that suits it."""

    text: str
    suffix: str


class Session(ABC):
    """One engine object with one workflow loaded. It may hold several runs, each under the name given to `start`."""

    @abstractmethod
    def start(self, run: str) -> Outcome: ...

    @abstractmethod
    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        """Deliver one answer or, with the `batch` feature, several."""

    def save(self) -> str:
        """With the `cold` feature: all that the engine stores about this session's runs."""
        raise AdapterError("the adapter declares 'cold' but its session has no save()")

    def record(self, run: str) -> Record | None:
        """With `record`, `partial-record`, `points`, `seconds` or `counters`: the account of a finished run.

        None if, under this case's options, the engine keeps none.
        """
        raise AdapterError("the adapter declares a record but its session has no record()")

    def views(self, run: str) -> Sequence[View]:
        """With `views`: a paused run through each of the engine's readers. It may be empty, say in most cases."""
        return ()

    def recover(self, run: str) -> Outcome:
        """With `crash`: on a new engine object, do what the engine's docs say for a run whose process died."""
        raise AdapterError("the adapter declares 'crash' but its session has no recover()")

    def retry(self, run: str) -> Outcome:
        """With `continue` or `continue-condition`: go on with a run that has failed, from the step that failed."""
        raise AdapterError("the adapter declares that a failed run can continue, but its session has no retry()")

    def overlap(self, run: str, first: Sequence[Answer], second: Sequence[Answer]) -> Overlapped:
        """With `overlap-same` or `overlap-sibling`: send `second` while the request of `first` is in its first task."""
        raise AdapterError("the adapter declares overlapping requests, but its session has no overlap()")

    def bookmark(self, run: str) -> str:
        """With `old-save-forks` or `old-save-refused`: what names the run's present pause, also after a restore."""
        raise AdapterError("the adapter declares what an old save does, but its session has no bookmark()")

    def resume_from(self, run: str, bookmark: str, answers: Sequence[Answer], fork: bool) -> Outcome:
        """Answer at an earlier pause. With `fork`, `run` names the new branch from now on."""
        raise AdapterError("the adapter declares what an old save does, but its session has no resume_from()")

    def amend(self, run: str, variable: str, value: Json) -> Outcome:
        """With `amend`: set a variable of a paused run, and list its open asks."""
        raise AdapterError("the adapter declares 'amend' but its session has no amend()")

    def close(self) -> None:  # noqa: B027
        """Called once for every session, also after a crash and, perhaps from another thread, after a hang."""


class Adapter(ABC):
    """Turns workflows into one engine's own constructs."""

    name: StrictStr = "engine"
    version: StrictStr = "unknown"
    capabilities: InstanceOf[Capabilities] = Capabilities()
    isolated: StrictBool = False
    """True if several processes can run the engine at once without disturbing each other, so all cores are used."""
    concurrency: Count = 1
    """Cases to run at once, each in a worker of its own, for an engine that idles."""
    timeout: Annotated[float, Field(gt=0, le=MAX_TIMEOUT, strict=True)] = DEFAULT_TIMEOUT
    """Seconds after which a request has hung, unless the user sets another limit."""
    fixed_outputs: StrictBool = False
    """True if tasks run out of the probe's reach, so their outputs are compiled in from `Task.output`."""

    @abstractmethod
    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        """Build a new engine object. For a cold resume, `saved` is what `Session.save` returned."""

    def export(self, reproduction: Reproduction) -> Export:
        raise UsageError(f"the {self.name} adapter cannot export")

    def close(self) -> None:  # noqa: B027
        """Release what all sessions shared."""


class engine_errors:
    """Wrap calls into the engine: what they raise is a finding, while any other exception is the adapter's fault."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is not None and not isinstance(
            error, EngineCrash | EngineHang | StepFailed | UsageError | KeyboardInterrupt
        ):
            raise EngineCrash.from_exception(error) from error
