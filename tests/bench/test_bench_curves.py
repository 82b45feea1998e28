"""`loopcheck bench`, on small sizes. Nothing here depends on how long anything takes."""

import json
import threading
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.bench import comparison, engines
from loopcheck.bench import measure as measuring
from loopcheck.bench.curves import CURVES, TIMED_CYCLES
from loopcheck.bench.measure import measure
from loopcheck.bench.stopwatch import Lap
from loopcheck.campaign.engines import Engine
from loopcheck.cli import app
from loopcheck.errors import EngineCrash, UsageError
from loopcheck_strategies.capabilities import EVERYTHING, Capabilities
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.validity import validate

PLENTY = 1000


@pytest.fixture(autouse=True)
def two_sizes_once(monkeypatch):
    monkeypatch.setattr(measuring, "CURVES", [replace(curve, sizes=curve.sizes[:2]) for curve in CURVES])
    monkeypatch.setattr(measuring, "_MAX_RUNS", 1)


def by_name(results):
    return {result.curve.name: result for result in results}


def bench(*arguments):
    return CliRunner().invoke(app, ["bench", *arguments])


class Basic(ReferenceAdapter):
    capabilities = Capabilities()


class Limited(ReferenceAdapter):
    """Refuses a workflow of over 20 steps."""

    def open(self, workflow, probe, options, saved):
        if workflow.size > 20:
            self.refuse()
        return super().open(workflow, probe, options, saved)

    def refuse(self):
        raise EngineCrash("TooLarge: [red]\x1b[2J")


class Broken(Limited):
    def open(self, workflow, probe, options, saved):
        self.refuse()


class Chatty(ReferenceAdapter):
    def open(self, workflow, probe, options, saved):
        print("noise")
        return super().open(workflow, probe, options, saved)


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: curve.name)
def test_even_the_largest_case_is_valid_and_within_the_oracles_limit(curve):
    case = curve.case(curve.sizes[-1], EVERYTHING)
    validate(case)
    assert len(Drawn.of(case).expected[0].occurrences) >= min(curve.sizes[-1], TIMED_CYCLES)


def test_the_reference_engine_gets_every_point():
    results = by_name(measure(ReferenceAdapter(), PLENTY))
    for result in results.values():
        assert tuple(point.size for point in result.points) == result.curve.sizes
    first, tenth = results["late resume"].points
    assert 0 < first.saved_bytes < tenth.saved_bytes


def test_a_basic_adapter_gets_only_what_it_can_run():
    results = by_name(measure(Basic(), PLENTY))
    skipped = {name: result.inapplicable for name, result in results.items() if not result.points}
    assert skipped == {
        "branches": "it needs if",
        "wide join": "it needs parallel",
        "read the record": "it needs record",
    }
    assert [point.saved_bytes for point in results["late resume"].points] == [None, None]


def test_without_time_every_curve_gets_just_its_smallest_size():
    for result in measure(ReferenceAdapter(), 1e-9):
        assert (len(result.points), result.sizes_left) == (1, result.curve.sizes[1:])


def test_a_larger_case_that_hangs_is_cut_off_and_is_no_failure(monkeypatch):
    class Stalling(Limited):
        def refuse(self):
            threading.Event().wait()

    monkeypatch.setattr(measuring, "CURVES", [curve for curve in CURVES if curve.name == "load"])
    monkeypatch.setattr(measuring, "_MAX_TIMEOUT", 0.05)
    (result,) = measure(Stalling(), PLENTY)
    assert (len(result.points), result.failure, result.sizes_left[0]) == (1, None, 100)


def test_a_cycle_runs_from_one_pause_to_the_next():
    calls = ["open", "start", "resume", *["save", "open", "resume"] * TIMED_CYCLES, "resume", "record"]
    cost = {"save": 1, "open": 10, "resume": 100, "start": 1000, "record": 1000}
    laps = [Lap(call, 2 * cost[call], cost[call]) for call in calls]
    assert measuring._samples(CURVES[-1], laps, 0) == [(222, 111)] * TIMED_CYCLES


def test_a_wrong_result_gets_no_time_and_exit_code_1():
    result = bench("--fault", "unrecognised-loop-pause", "--json")
    curves = {curve["name"]: curve for curve in json.loads(result.stdout)["curves"]}
    assert result.exit_code == 1
    assert curves["late resume"]["failure"] and not curves["late resume"]["points"]
    assert curves["dispatch"]["points"]


def test_an_engines_limit_ends_its_curve_and_its_words_stay_text():
    result = bench("--engine", f"{__name__}:Limited")
    assert result.exit_code == 0
    assert "Failed: load at 100." in result.stdout
    assert "[red]" in result.stdout and "\x1b[2J" not in result.stdout


def test_what_an_engine_prints_stays_out_of_the_json():
    assert json.loads(bench("--engine", f"{__name__}:Chatty", "--json").stdout)["format"] == 1


def test_all_compares_the_engines_that_load_and_names_the_others(monkeypatch):
    assert {"reference", "langgraph"} <= set(engines.registered())
    monkeypatch.setattr(engines, "registered", lambda: ["absent_module:Adapter", "fastgpt", "reference"])
    result = bench("--all", "--seconds", "0.001")
    assert result.exit_code == 0
    assert result.stdout.count("\n| reference ") == 3
    assert "Adapter was skipped: cannot load" in result.stdout
    assert "fastgpt was skipped: it needs --url" in result.stdout


def test_the_comparison_shows_growth_and_failures_and_keeps_an_engines_words_text():
    contender = engines._contend(Engine(f"{__name__}:Limited"), PLENTY)
    dispatch = contender.data["curves"][0]["points"]
    dispatch[0]["wall_us"], dispatch[1]["wall_us"] = 2, 5
    page = comparison.as_markdown([contender], PLENTY)
    assert "| 2.0 |" in page and "| 2.5x at 100 |" in page
    assert "load beyond size 10: " in page and r"\[red\]" in page and "\x1b" not in page


def test_an_engine_that_loads_but_cannot_run_is_wrong_and_not_skipped():
    contender = engines._contend(Engine(f"{__name__}:Broken"), PLENTY)
    assert contender.wrong and "Broken failed: " in comparison.as_markdown([contender], PLENTY)


@pytest.mark.parametrize("scope", [[], ["--all"]])
@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf"])
def test_a_bad_time_is_refused(seconds, scope):
    error = bench("--seconds", seconds, *scope).exception
    assert isinstance(error, UsageError) and "seconds" in str(error)
