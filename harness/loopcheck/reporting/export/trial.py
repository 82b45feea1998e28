"""Runs an exported script, to see whether it fails as it should."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Final, Literal

from loopcheck.contract.adapter import Export
from loopcheck.text import printable

_INTERPRETERS: Final = {".py": sys.executable, ".mjs": "node", ".js": "node"}
_TAIL_BYTES: Final = 4000
# These also end a script with status 1, but show a fault of the script or of its surroundings.
_OWN_FAULT: Final = re.compile(
    r"\b(ModuleNotFoundError|ImportError|SyntaxError|IndentationError|NameError|ReferenceError|ERR_MODULE_NOT_FOUND"
    r"|UsageError|AdapterError)\b"
)


@dataclass(frozen=True)
class Trial:
    result: Literal["fails", "passes", "broken", "not run"]
    output: str = ""
    """The end of what the script printed."""


def try_script(export: Export, seconds: float, engine_error: str = "") -> Trial:
    """`engine_error` is what the engine said in the finding, so that the same error is not blamed on the script."""
    if export.suffix not in _INTERPRETERS:
        return Trial("not run")
    # Node looks for packages in the folders around a script.
    here = Path.cwd() if export.suffix != ".py" and os.access(".", os.W_OK) else None
    with TemporaryDirectory(prefix=".loopcheck-", dir=here) as folder, (Path(folder) / "output").open("w+b") as log:
        script = Path(folder) / f"reproduction{export.suffix}"
        script.write_bytes(export.text.encode(errors="backslashreplace"))
        command = [_INTERPRETERS[export.suffix], str(script)]
        try:
            status = subprocess.run(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=seconds
            ).returncode
        except subprocess.TimeoutExpired:
            return Trial("broken", f"It did not end in {seconds:g} s.")
        except OSError as error:
            return Trial("broken", f"{command[0]}: {error.strerror}")
        log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
        output = printable(log.read().decode(errors="replace").replace(folder + os.sep, "").strip())
    if status == 0:
        return Trial("passes", output)
    own_fault = any(name not in engine_error for name in _OWN_FAULT.findall(output))
    return Trial("fails" if status == 1 and not own_fault else "broken", output)
