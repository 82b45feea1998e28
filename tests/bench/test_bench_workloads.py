"""The suite's workloads still do what they claim, and the checks on that can fail."""

from importlib.util import find_spec

import pytest
from benchmarks.catalogue import WORKLOADS, build
from benchmarks.work import NODES, STOP, Ended, bump, dispatching, resuming

SLOW = ("case/campaign", "case/yardstick", "stage/run", "stage/judge", "stage/compile")
SMALL = [
    name
    for name, (_, *size) in WORKLOADS.items()
    if name not in SLOW and not any(type(each) is int and each > 10 for each in size)
]
PEER_PACKAGES = {
    "PocketFlow": "pocketflow",
    "Burr": "burr",
    "LangGraph": "langgraph",
    "pydantic-graph": "pydantic_graph",
}


@pytest.mark.parametrize("name", SMALL)
def test_a_workload_passes_its_own_checks(name):
    for peer, package in PEER_PACKAGES.items():
        if peer in name and not find_spec(package):
            pytest.skip("needs the bench extra")
    work = build(name)
    work.run()
    assert work.units == NODES if name.startswith(("dispatch", "loop")) else work.units > 0


def test_a_contender_that_leaves_out_a_node_is_refused():
    with pytest.raises(AssertionError, match="expected values"):
        dispatching(lambda: [bump(n) for n in range(NODES - 1)])


def test_a_contender_that_keeps_run_state_is_refused():
    class Remembering:
        iterations = 0

        def paused_at(self, iteration):
            return ""

        def cycle(self, saved, answer):
            self.iterations += 1
            return Ended(self.iterations, answer) if answer == STOP else ""

    with pytest.raises(AssertionError, match="from its text"):
        resuming(Remembering(), 1)
