"""Makes Python's cycle collector run less often, since nearly all that a case makes dies with it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

_THRESHOLD: Final = 20_000


@contextmanager
def collecting_less() -> Iterator[None]:
    before = gc.get_threshold()[0]
    gc.set_threshold(before and max(before, _THRESHOLD))  # 0 means that the caller has turned it off
    try:
        yield
    finally:
        gc.set_threshold(before)
