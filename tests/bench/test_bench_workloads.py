"""The suite's workloads still do what they claim, and the checks on that can fail."""

import pytest
from benchmarks.catalogue import WORKLOADS, build
from benchmarks.work import NODES, STOP, Ended, bump, dispatching, resuming

SLOW = ("case/campaign", "case/yardstick", "stage/run", "stage/judge", "stage/compile")
SMALL = [
    name
    for name, (_, *size) in WORKLOADS.items()
    if name not in SLOW and not any(type(each) is int and each > 10 for each in size)
]
PEERS = ("PocketFlow", "Burr", "pydantic-graph")


def marked(name):
    return pytest.param(name, marks=[pytest.mark.engines] if any(peer in name for peer in PEERS) else [])


@pytest.mark.parametrize("name", map(marked, SMALL))
def test_a_workload_passes_its_own_checks(name):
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
