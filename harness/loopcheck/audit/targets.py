"""Which kind of audit a target needs."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Final

from loopcheck.errors import UsageError

_HEAD: Final = 200_000
_DIFY: Final = re.compile(rb"""(?m)^kind: ['"]?app\b|^app:\s*$(?s:.*?)^\s+mode: |"kind"\s*:\s*"app\"""")


def is_workflow_file(target: str) -> bool:
    """Otherwise it names a LangGraph app."""
    path, head = Path(target), b""
    if path.suffix == ".py" or (not path.exists() and re.search(r":[\w.-]+$", target)):
        return False
    with suppress(OSError):
        if path.is_file():  # not a pipe, which can be read only once
            with path.open("rb") as stream:
                head = stream.read(_HEAD)
    if _DIFY.search(head) and b"flowNodeType" not in head:
        raise UsageError(
            f"{target} is a Dify app, which is not supported: audit takes FastGPT files and LangGraph apps"
        )
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        return not isinstance(json.loads(head)["graphs"], dict)
    return True
