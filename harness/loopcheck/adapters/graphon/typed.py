"""The typed segments in which a task's output can also ride in the variable pool: as the name of a file."""

import json
from typing import Any, Final

TYPED_OUTPUT: Final = "typed"

_FILE: Final = (
    'File(file_type=FileType.DOCUMENT, transfer_method=FileTransferMethod.LOCAL_FILE, reference="upload1",'
    " filename=json.dumps({}))"
)
_FORMS: Final = {"file": "{}", "file-list": "[{}]", "file-in-object": '{{"file": {}}}'}
CARRIERS: Final = tuple(_FORMS)


def wrapped(carrier: str, value: str) -> str:
    """The expression that carries the value of another."""
    return _FORMS[carrier].format(_FILE.format(value))


def unwrapped(held: Any) -> Any:
    """Anything but an intact file comes back as it is, and so is a wrong value."""
    from graphon.file import File

    match held:
        case (File() as file) | [File() as file] | {"file": File() as file} if file.reference == "upload1":
            return json.loads(file.filename or "")
    return held
