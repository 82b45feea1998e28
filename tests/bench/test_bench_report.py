"""The report follows from its measurements."""

import json

import pytest
from benchmarks import report, results
from benchmarks.gate import ROOT


@pytest.fixture
def data():
    return json.loads((ROOT / "reports/benchmarks.json").read_bytes())


def verdict(data, words):
    (target,) = [target for target in results.conclude(data)["targets"] if words in target["target"]]
    return target["figure"], target["status"]


def test_the_committed_report_is_what_its_measurements_give(data):
    assert results.conclude(data) == data
    assert report.render(data) == (ROOT / "reports/benchmarks.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("peer", "expected"), [(20, ("20.00x", "met")), (19.9, ("19.90x", "missed"))])
def test_the_speedup_is_over_the_fastest_peer_and_not_the_floor(data, peer, expected):
    for name, time in {"loopcheck": 1, "Burr": 50, "LangGraph": peer, "pydantic-graph": 60, "plain loop": 0.1}.items():
        data["workloads"][f"dispatch/{name}"]["us"] = time
    assert results.conclude(data)["dispatch_speedup"] == peer
    assert verdict(data, "Dispatch, times as fast as LangGraph") == expected


def test_an_absent_engine_is_not_measured_rather_than_met(data):
    data["graphon"] = None
    assert verdict(data, "graphon")[1] == "not measured"
    assert "On graphon" not in report.render(results.conclude(data))


def test_a_workloads_time_is_its_least_per_unit_over_all_passes():
    passes = [
        {"params": {"name": "a"}, "extra_info": {"units": 500, "facts": {}}, "stats": {"min": least, "rounds": 3}}
        for least in (0.002, 0.001, 0.003)
    ]
    assert results.least_times(passes) == {"a": {"us": 2, "samples": 9}}
