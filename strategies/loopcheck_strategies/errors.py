"""Errors that are the user's to fix. They live here so that this package can raise them too."""

import sys
import traceback
from typing import Final

_NOT_THE_USERS: Final = sys.stdlib_module_names | {"loopcheck", "loopcheck_strategies", "hypothesis"}


class UsageError(Exception):
    """Bad usage or bad input. The command line prints the message and exits with 2."""


class InvalidValue(UsageError, ValueError):
    """A `ValueError`, so that pydantic reports it where it builds the object from a message."""


def describe_error(error: Exception) -> str:
    """An exception from a user's code, with the last line of theirs that it passed in place of a traceback."""
    text = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}".removesuffix(": ")
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _NOT_THE_USERS
    ]
    return text + "".join(places[-1:])
