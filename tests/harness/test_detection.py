"""Tests of the tester: the random cases, without the fixed corpus, catch every fault."""

import pytest

from loopcheck import Engine
from loopcheck.campaign.campaign import Campaign
from loopcheck.campaign.settings import Settings
from loopcheck.invariants import BUILT_IN
from loopcheck.selftest import hunt
from loopcheck_engine.faults import FAULTS

NAMED = {
    "unrecognised-loop-pause": "no-restart",
    "loop-start-rerun": "no-restart",
    "inner-outputs-lost": "variable-preserved",
    "falsy-outputs-dropped": "variable-preserved",
    "paused-iteration-unrecorded": "complete-detail-tree",
    "cumulative-wrapper": "no-double-count",
    "pending-summary-overwritten": "variable-preserved",
}


@pytest.mark.parametrize(("fault", "invariant"), NAMED.items())
def test_a_named_fault_is_found_early_under_its_invariant_on_20_seeds(fault, invariant):
    catches = [hunt(fault, seed, 200) for seed in range(20)]
    assert all(catch and catch.steps <= 6 for catch in catches)
    # A step that runs again unobserved, such as an addition, shows first as a wrong value.
    led_by_another = [seed for seed, catch in enumerate(catches) if catch.invariant != invariant]
    assert len(led_by_another) < 10
    for seed in led_by_another:
        report = Campaign(Settings(Engine(faults=(fault,)), cases=200, seed=seed, corpus=False, workers=0)).run()
        assert invariant in {finding.invariant for finding in report.findings}, seed


def test_every_fault_is_found_and_every_invariant_leads_for_one():
    catches = {fault: hunt(fault, 0, 1000) for fault in FAULTS}
    assert [fault for fault, catch in catches.items() if not catch] == []
    assert {catch.invariant for catch in catches.values()} == {invariant.name for invariant in BUILT_IN}
