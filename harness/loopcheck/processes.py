"""Processes that cannot outlive the one that started them."""

import os
import signal
import subprocess
from contextlib import suppress
from typing import Final

# The guard leads the group, and kills it when its stdin ends. That happens however its parent dies, so no signal
# handler is needed.
_GUARD: Final = "read -r _; kill -s KILL -- -$$"


class ProcessGroup:
    def __init__(self) -> None:
        nowhere = subprocess.DEVNULL
        self._guard = subprocess.Popen(
            _GUARD, shell=True, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, process_group=0
        )
        self.id = self._guard.pid

    def join(self) -> None:
        """For a forked child, which must also let go of the guard's stdin."""
        os.setpgid(0, self.id)
        if self._guard.stdin:
            self._guard.stdin.close()

    def kill(self) -> None:
        # Until the guard is waited for, no other group can get its id.
        if self._guard.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.id, signal.SIGKILL)
            self._guard.communicate()


def describe_exit(status: int) -> str:
    """`status` is as `subprocess` gives it: negative for a signal."""
    how = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
    return f"ProcessExit: the process {how}"
