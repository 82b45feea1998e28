"""A command's process, with lines in and out, that cannot outlive loopcheck."""

import os
import select
import signal
import subprocess
import threading
import time
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from typing import Final, cast

from loopcheck.errors import EngineCrash
from loopcheck.protocol.quoting import quote
from loopcheck.text import printable

MAX_LINE_BYTES: Final = 64 * 2**20
_CHUNK_BYTES: Final = 2**16
_LOG_TAIL_BYTES: Final = 2000
_LIFE_CHECK_MILLISECONDS: Final = 100
_EXIT_SECONDS: Final = 2

# The guard leads the process group, and kills it when its stdin ends. That happens however loopcheck dies,
# so no signal handler is needed.
_GUARD: Final = "read -r _; kill -s KILL -- -$$"


class Child:
    """One thread talks to it. Any thread may kill it."""

    def __init__(self, command: str) -> None:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._guard = subprocess.Popen(_GUARD, shell=True, stdin=pipe, stdout=nowhere, stderr=nowhere, process_group=0)
        self._process = subprocess.Popen(
            command, shell=True, stdin=pipe, stdout=pipe, stderr=pipe, process_group=self._guard.pid
        )
        self._stdin = cast(BufferedWriter, self._process.stdin)
        self._stdout = cast(BufferedReader, self._process.stdout)
        self._readable = select.poll()
        self._readable.register(self._stdout, select.POLLIN)
        self._unread = bytearray()
        self._log_tail = b""
        self._killing = threading.Lock()
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, line: bytes) -> None:
        # If the process has gone, the next `receive` says how, after whatever it wrote first.
        with suppress(BrokenPipeError, ValueError):
            self._stdin.write(line + b"\n")
            self._stdin.flush()

    def receive(self, deadline: float) -> bytes:
        """The next line. `deadline` is on the clock of `time.monotonic`."""
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if searched > MAX_LINE_BYTES:
                raise EngineCrash(f"ProtocolError: a line is over {MAX_LINE_BYTES >> 20} MB: {quote(self._unread)}")
            self._unread += self._read_chunk(deadline)
        if time.monotonic() > deadline:
            raise self._failure("Timeout: the process sent no reply")
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line

    def finish(self) -> None:
        """End its input, give it a moment to tidy up, and kill what is left."""
        try:
            with suppress(BrokenPipeError, subprocess.TimeoutExpired):
                self._stdin.close()
                self._process.wait(_EXIT_SECONDS)
        finally:
            self.kill()

    def kill(self) -> None:
        with self._killing:
            # Until the guard is waited for, no other group can get its id.
            if self._guard.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._guard.pid, signal.SIGKILL)
                self._guard.communicate()
            self._process.kill()
            self._process.wait()
            self._stdout.close()
            with suppress(BrokenPipeError):
                self._stdin.close()

    def _read_chunk(self, deadline: float) -> bytes:
        # Waiting for the pipe to end is not enough: a grandchild may hold it open.
        while not self._readable.poll(_LIFE_CHECK_MILLISECONDS):
            if not self.alive:
                raise self._ended()
            if time.monotonic() > deadline:
                raise self._failure("Timeout: the process sent no reply (is its stdout flushed after each line?)")
        with suppress(ValueError):
            if chunk := self._stdout.read1(_CHUNK_BYTES):
                return chunk
        raise self._ended()

    def _ended(self) -> EngineCrash:
        try:
            status = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return self._failure("ProcessExit: the process closed its stdout")
        how = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        return self._failure(f"ProcessExit: the process {how}")

    def _failure(self, message: str) -> EngineCrash:
        self.kill()
        self._log_reader.join(_EXIT_SECONDS)
        if self._unread:
            message += f"\nIts last line has no newline: {quote(self._unread)}"
        if log := self._log_tail.decode(errors="replace").strip():
            message += "\nIts stderr ends:\n  " + "\n  ".join(printable(log).splitlines())
        return EngineCrash(message)

    def _read_log(self) -> None:
        with cast(BufferedReader, self._process.stderr) as log:
            while chunk := log.read1(_CHUNK_BYTES):
                self._log_tail = (self._log_tail + chunk)[-_LOG_TAIL_BYTES:]
