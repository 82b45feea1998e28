"""Names an engine, and builds its adapter in whichever process needs it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from loopcheck.campaign.plugins import load_object
from loopcheck.contract.adapter import Adapter
from loopcheck.errors import AdapterError, UsageError
from loopcheck.redaction import redacted_command
from loopcheck_strategies.declared import conform, conformed_attributes
from loopcheck_strategies.errors import describe_error


@dataclass(frozen=True)
class Engine:
    """What ENGINE means on the command line."""

    name: str | None = None
    faults: tuple[str, ...] = ()
    command: str | None = None
    url: str | None = None
    folder: Path | None = None
    """Where `command` runs, if not in the current folder."""

    def __post_init__(self) -> None:
        conform(self, Engine)
        if self.command is not None and not self.command.strip():
            raise UsageError("the command to run as an engine is empty")
        if self.command is not None and (self.name or self.faults):
            raise UsageError("--exec names the engine by itself: leave out --engine and --fault")
        if self.faults and self.name not in (None, "reference"):
            raise UsageError("--fault breaks the reference engine, and no other")
        if self.url and self.name != "fastgpt":
            raise UsageError("--url goes with --engine fastgpt")

    def __str__(self) -> str:
        """The options that select this engine. The address and the command's secrets are left out."""
        if self.command is not None:
            command = self.command if self.folder == Path.cwd() else self._command_in_folder
            return shlex.join(["--exec", redacted_command(command)])
        faults = [word for fault in self.faults for word in ("--fault", fault)]
        return shlex.join([*(["--engine", self.name] if self.name else []), *faults])

    @property
    def _command_in_folder(self) -> str:
        return f"cd {shlex.quote(str(self.folder))} && {self.command}" if self.folder else str(self.command)

    def load(self) -> Adapter:
        if self.command is not None:
            from loopcheck.protocol.adapter import ProcessAdapter  # slow to load

            return ProcessAdapter(self._command_in_folder)
        name = "reference" if self.name is None else self.name
        # Only the bundled engines take these, as `__post_init__` has checked.
        arguments = {key: value for key, value in {"faults": self.faults, "url": self.url}.items() if value}
        return _instantiate(load_object(name, "engines"), name, arguments)


def _instantiate(loaded: object, name: str, arguments: Mapping[str, object]) -> Adapter:
    if callable(loaded) and not isinstance(loaded, Adapter):
        try:
            loaded = loaded(**arguments)
        except UsageError:
            raise
        except Exception as error:
            raise AdapterError(f"cannot make the adapter {name}: {describe_error(error)}") from error
    if not isinstance(loaded, Adapter):
        raise UsageError(f"{name} should be an Adapter, or a class or function that makes one")
    return checked_adapter(loaded)


def checked_adapter(adapter: object) -> Adapter:
    if not isinstance(adapter, Adapter):
        raise UsageError(f"the engine should be an instance of an Adapter, or an engine's name, not {adapter!r}")
    conformed_attributes(adapter, Adapter)
    return adapter
