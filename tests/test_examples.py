import json

import pytest

from loopcheck.campaign.settings import Settings
from loopcheck_strategies.grammar import Grammar
from shorthand import ROOT, cli

PLUGINS = ROOT / "examples/plugins"


def report(folder):
    return json.loads((folder / "report.json").read_text())


@pytest.fixture
def my_checks(monkeypatch):
    monkeypatch.syspath_prepend(PLUGINS)
    return __import__("my_checks")


def generated(profile):
    grammar = Grammar(profile=profile)
    return [grammar.generate(0, number) for number in range(100)]


def test_a_step_maker(my_checks):
    def reviews(profile):
        tasks = (step for drawn in generated(profile) for step in drawn.case.workflow.steps() if step.kind == "task")
        return sum([ref.name.rstrip("0123456789") for ref in task.reads] == ["task", "ask", "ask"] for task in tasks)

    assert reviews(my_checks.reviews) > 5 * reviews(my_checks.big_numbers)


def test_a_value_pool(my_checks):
    assert 2**53 - 1 in [ask.output for drawn in generated(my_checks.big_numbers) for ask in drawn.expected[0].asks]


def test_a_profile(my_checks):
    kinds = {step.kind for drawn in generated(my_checks.deep_loops) for step in drawn.case.workflow.steps()}
    assert "repeat" in kinds
    assert "parallel" not in kinds


@pytest.mark.parametrize("strategy", ["reviews", "big_numbers", "deep_loops"])
def test_a_strategy_from_a_module_runs(tmp_path, strategy):
    done = cli("run", "--strategy", f"my_checks:{strategy}", "--cases", 100, "--out", tmp_path, cwd=PLUGINS)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_invariant_of_ones_own_is_shrunk_like_any_other(tmp_path):
    done = cli("run", "--invariant", "my_checks:small_inbox", "--cases", 200, "--out", tmp_path, cwd=PLUGINS)
    assert done.returncode == 1
    assert {finding["invariant"] for finding in report(tmp_path)["findings"]} == {"small-inbox"}
    assert min(finding["steps"] for finding in report(tmp_path)["findings"]) <= 4  # three asks and their fork
    assert "--invariant my_checks:small_inbox" in done.stdout


def test_a_strategy_from_an_entry_point(tmp_path, monkeypatch, my_checks):
    package = tmp_path / "mine-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[loopcheck.strategies]\ndeep = my_checks:deep_loops\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert Settings(strategy="deep").load_profile() is my_checks.deep_loops
