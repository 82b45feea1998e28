"""Keeping an engine's threads on one core must not outlast the call."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from loopcheck.one_core import on_one_core


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can")
def test_new_threads_share_the_core_and_an_error_lifts_the_limit():
    before, seen = os.sched_getaffinity(0), []

    @on_one_core()
    def request():
        with ThreadPoolExecutor() as pool:
            seen.extend((os.sched_getaffinity(0), pool.submit(os.sched_getaffinity, 0).result()))
        raise LookupError

    with pytest.raises(LookupError):
        request()
    assert (len(seen[0]), seen[1], os.sched_getaffinity(0)) == (1, seen[0], before)
