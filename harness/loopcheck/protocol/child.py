"""A command's process, with lines in and out, that cannot outlive loopcheck."""

import select
import subprocess
import threading
import time
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from typing import Final, cast

from loopcheck.errors import EngineCrash
from loopcheck.processes import ProcessGroup, describe_exit
from loopcheck.protocol.quoting import quote
from loopcheck.redaction import redacted
from loopcheck.text import printable

MAX_LINE_BYTES: Final = 64 * 2**20
_CHUNK_BYTES: Final = 2**16
_LOG_SHOWN: Final = 2000
_LOG_TAIL_BYTES: Final = 20_000  # more than is shown, so that no secret is cut in two before it is hidden
_LIFE_CHECK_MILLISECONDS: Final = 100
_EXIT_SECONDS: Final = 2


class Child:
    """One thread talks to it. Any thread may kill it."""

    def __init__(self, command: str) -> None:
        pipe = subprocess.PIPE
        self._group = ProcessGroup()
        self._process = subprocess.Popen(
            command, shell=True, stdin=pipe, stdout=pipe, stderr=pipe, process_group=self._group.id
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
            self._group.kill()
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
        return self._failure(describe_exit(status))

    def _failure(self, message: str) -> EngineCrash:
        self.kill()
        self._log_reader.join(_EXIT_SECONDS)
        if self._unread:
            message += f"\nIts last line has no newline: {quote(self._unread)}"
        if log := redacted(self._log_tail.decode(errors="replace"))[-_LOG_SHOWN:].strip():
            message += "\nIts stderr ends:\n  " + "\n  ".join(printable(log).splitlines())
        return EngineCrash(message)

    def _read_log(self) -> None:
        with cast(BufferedReader, self._process.stderr) as log:
            while chunk := log.read1(_CHUNK_BYTES):
                self._log_tail = (self._log_tail + chunk)[-_LOG_TAIL_BYTES:]
