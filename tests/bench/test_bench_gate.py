"""The gate's decisions and set-up. Its trial on real timings is `python -m benchmarks.gate_trial`."""

import subprocess

import pytest
from benchmarks import gate
from benchmarks.catalogue import WORKLOADS

FIRST = gate.GATED[0]


def compare_with(monkeypatch, ratios_of_first):
    rounds, asked = iter(ratios_of_first), []

    def one_round(base, head, names):
        asked.append(list(names))
        return dict.fromkeys(names, 1.0) | {FIRST: next(rounds)}

    monkeypatch.setattr(gate, "_one_round", one_round)
    return gate.slower(gate.compare(None, None)), asked


def test_every_gated_workload_exists():
    assert set(gate.GATED) <= set(WORKLOADS)


def test_unchanged_code_takes_one_round(monkeypatch):
    assert compare_with(monkeypatch, [1.02]) == ([], [list(gate.GATED)])


def test_one_unlucky_round_does_not_fail_and_only_the_suspect_runs_again(monkeypatch):
    slower, asked = compare_with(monkeypatch, [1.4, 1.0, 0.98, 1.2, 1.01])
    assert (slower, asked[1:]) == ([], [[FIRST]] * 4)


def test_one_lucky_round_does_not_pass(monkeypatch):
    assert compare_with(monkeypatch, [1.1, 1.3, 1.28, 1.0, 1.31])[0] == [FIRST]


@pytest.mark.parametrize("revision", ["no-such-branch", "--output=stray.zip"])
def test_a_bad_revision_is_named(tmp_path, revision):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    with pytest.raises(gate.GateError, match=revision):
        gate.export(revision, tmp_path / "base", tmp_path)
    assert not (tmp_path / "stray.zip").exists()


def test_a_base_without_the_product_is_not_timed_as_the_installed_one(tmp_path):
    with pytest.raises(gate.GateError, match=r"the base cannot run .* was not loaded from"):
        gate.compare(tmp_path, gate.ROOT)
