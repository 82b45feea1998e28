"""The report follows from its measurements."""

import json

import pytest
from benchmarks import report, results
from benchmarks.catalogue import OURS, PEERS
from benchmarks.gate import ROOT
from benchmarks.shapes import SHAPES


@pytest.fixture
def data():
    return json.loads((ROOT / "reports/benchmarks.json").read_bytes())


def verdict(data, words):
    (target,) = [target for target in results.conclude(data)["targets"] if words in target["target"]]
    return target["figure"], target["status"]


def test_the_committed_report_is_what_its_measurements_give(data):
    assert results.conclude(data) == data
    assert report.render(data) == (ROOT / "reports/benchmarks.md").read_text(encoding="utf-8")


def test_the_speedup_is_the_geometric_mean_against_the_fastest_peer_of_each_shape(data):
    for shape in SHAPES:
        for name in (OURS, *PEERS):
            data["workloads"][f"dispatch/{shape}/{name}"]["us"] = 1 if name == OURS else 4
    data["workloads"]["dispatch/templates/LangGraph"]["us"] = 4 / 2 ** (2 * len(SHAPES))
    concluded = results.conclude(data)
    assert (concluded["dispatch_speedup"], concluded["dispatch_speedup_over_burr"]) == (1, 4)
    assert verdict(data, "the fastest peer of each shape") == ("1.00x", "missed")
    assert "x as slow** as LangGraph" in report.render(concluded)


def test_a_whole_case_costs_more_than_running_it(data):
    """It would not if the campaign ran in a worker, out of the timer's sight."""
    assert data["workloads"]["case/campaign"]["us"] > data["workloads"]["stage/run"]["us"] / 2


def test_a_workloads_time_is_its_least_per_unit_over_all_passes():
    passes = [
        {"params": {"name": "a"}, "extra_info": {"units": 500, "facts": {}}, "stats": {"min": least, "rounds": 3}}
        for least in (0.002, 0.001, 0.003)
    ]
    assert results.least_times(passes) == {"a": {"us": 2, "samples": 9}}
