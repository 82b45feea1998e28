"""Starts the processes that hold the app, and kills any that hangs or outgrows its memory."""

import os
import pickle
import shlex
import subprocess
import sys
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Final

import psutil

from loopcheck.audit.langgraph.records import App, Conversation, Record
from loopcheck.errors import UsageError
from loopcheck.processes import ProcessGroup, describe_exit
from loopcheck.redaction import note_secrets_in

_SECONDS_TO_LOAD: Final = 120.0
_POLL_SECONDS: Final = 0.5  # listing a process's descendants reads all of /proc
# Loads this copy of loopcheck by its path, so that another Python need not have it, and gets none of our libraries.
_BOOTSTRAP: Final = """
import importlib.util, sys
from multiprocessing.connection import Connection
spec = importlib.util.spec_from_file_location("loopcheck", sys.argv[1])
sys.modules["loopcheck"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["loopcheck"])
connection = Connection(int(sys.argv[2]))
del sys.argv[1:]
sys.path[:] = connection.recv() or sys.path
from loopcheck.audit.langgraph.inside.host import serve_forever
serve_forever(connection, connection.recv())
"""


class _Lost(Exception):
    """The process gave no answer. The message says what it did instead."""


class Host:
    """With a `python`, it is a new interpreter. Without, it is a fork of this one, which can hold any object."""

    def __init__(
        self, app: App, log: Path, timeout: float, max_memory: int, python: Sequence[str] = (), hash_seed: int = 0
    ) -> None:
        self._app, self._log, self._python, self._hash_seed = app, log, list(python), hash_seed
        self._timeout, self._max_memory = timeout, max_memory
        self._process: psutil.Process | None = None
        self._loaded = False
        self.version = ""
        self.blocked_on_loading: list[str] = []

    def start(self) -> None:
        self._group = ProcessGroup()
        self._connection, theirs = Pipe()
        try:
            with theirs, self._log.open("wb") as log:
                self._process = self._spawn(theirs, log) if self._python else self._fork(theirs, log)
        except BaseException:
            self._group.kill()
            raise

    def _spawn(self, theirs: Any, log: Any) -> psutil.Process:
        command = [
            *self._python,
            "-c",
            _BOOTSTRAP,
            str(Path(__file__).parents[2] / "__init__.py"),
            str(theirs.fileno()),
        ]
        try:
            app = pickle.dumps(self._app)
            process = psutil.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                pass_fds=[theirs.fileno()],
                process_group=self._group.id,
                env={"PYTHONHASHSEED": str(self._hash_seed)} | dict(os.environ),
            )
        except OSError as error:
            raise UsageError(f"cannot start {self._python[0]}: {error.strerror}") from None
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise UsageError(f"a new process cannot be given this; name it as module:attr instead: {error}") from None
        theirs.close()
        with suppress(OSError):  # that it has ended shows when it is waited for
            self._connection.send(sys.path if self._python == [sys.executable] else None)
            self._connection.send_bytes(app)
        return process

    def _fork(self, theirs: Any, log: Any) -> psutil.Process:
        from loopcheck.audit.langgraph.inside.host import serve_forever

        sys.stdout.flush()
        sys.stderr.flush()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of threads, as pytest may have
            pid = os.fork()
        if not pid:
            self._group.join()
            self._connection.close()
            nowhere = os.open(os.devnull, os.O_RDWR)
            for descriptor, target in enumerate((nowhere, nowhere, log.fileno())):
                os.dup2(target, descriptor)
            serve_forever(theirs, self._app)
        return psutil.Process(pid)

    def wait_until_loaded(self) -> None:
        if not self._process:
            self.start()
        if not self._loaded:
            try:
                self.version, self.blocked_on_loading, variables = self._receive(max(_SECONDS_TO_LOAD, self._timeout))[
                    1
                ]
            except _Lost as lost:
                last_words = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise UsageError(f"cannot load the app: {lost}. {last_words}".strip()) from None
            for name, value in variables.items() - os.environ.items():  # as from the app's .env file
                note_secrets_in(f"{name}={shlex.quote(value)}")
            self._loaded = True

    def run(self, conversation: Conversation) -> tuple[Record, Conversation]:
        """In a process of its own."""
        self.wait_until_loaded()
        self._connection.send(conversation)
        result: tuple[Record, Conversation] | None = None
        try:
            while (message := self._receive(self._timeout))[0] != "exit":
                result = message[1] or result
        except _Lost as lost:
            self.close()
            return Record(ending="died", error=str(lost)), conversation
        return result or (Record(ending="died", error=describe_exit(message[1])), conversation)

    def _receive(self, seconds: float) -> tuple[str, Any]:
        deadline = time.monotonic() + seconds
        while not self._connection.poll(_POLL_SECONDS):
            if time.monotonic() > deadline:
                raise _Lost(f"no answer in {seconds:g} s, the limit of --timeout")
            if self._megabytes() > self._max_memory:
                raise _Lost(f"it used over {self._max_memory:,} MB of memory, the limit of --max-memory")
        try:
            kind, content = self._connection.recv()
        except (EOFError, OSError):
            raise _Lost("its process ended") from None
        if kind == "refused":
            raise UsageError(content)
        return kind, content

    def _megabytes(self) -> float:
        """A fork shares what its parent held, so that is taken off."""
        assert self._process
        with suppress(psutil.Error):
            held = self._process.memory_info().rss
            runs = [child.memory_info().rss for child in self._process.children(recursive=True)]
            return float(sum(runs) - held if runs else held - psutil.Process().memory_info().rss) / 2**20
        return 0

    def close(self) -> None:
        if self._process:
            self._group.kill()
            with suppress(psutil.Error):
                self._process.kill()
                self._process.wait()
            self._connection.close()
        self._process, self._loaded = None, False
