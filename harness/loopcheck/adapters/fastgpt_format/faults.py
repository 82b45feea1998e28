"""The reference engine's faults, as the command line names them."""

from collections.abc import Sequence

from loopcheck.errors import UsageError
from loopcheck_engine.faults import with_faults


def checked_faults(names: Sequence[str]) -> tuple[str, ...]:
    try:
        with_faults(*names)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return tuple(names)
