"""For engines that pass steps between threads, which take turns at the GIL and are slow to wake on another core."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keeps this thread, and those that it starts, on the core that it is on. Only Linux can."""
    if sys.platform != "linux":
        yield
        return
    allowed, thread = os.sched_getaffinity(0), threading.get_native_id()
    os.sched_setaffinity(0, allowed & {psutil.Process(thread).cpu_num()} or allowed)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
