"""`@given(cases())` with `check`."""

import pytest
from hypothesis import Phase, given, settings

import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck_strategies.profile import PROFILES

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=30)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def failure_of(adapter, phases, *profile):
    @settings(seeded, phases=phases)
    @given(loopcheck.cases(adapter, *profile))
    def law(case):
        loopcheck.check(case, adapter)

    with pytest.raises(loopcheck.ConformanceError) as caught:
        law()
    return caught.value


@seeded
@given(loopcheck.cases())
def test_the_defaults_fit_each_other(case):
    loopcheck.check(case)


def test_a_failure_is_shrunk_without_hypothesis_and_saved(tmp_path):
    adapter = ReferenceAdapter(["inner-outputs-lost"])
    failure = failure_of(adapter, [Phase.generate])
    assert failure.finding.steps <= 4 < failure.finding.original_steps
    assert "Conversation" in str(failure)
    [saved] = tmp_path.glob(".loopcheck/cases/*.json")
    assert loopcheck.examine(loopcheck.load_case(saved), adapter).violations


def test_shrinking_by_hypothesis_too_gives_one_steady_failure():
    adapter = ReferenceAdapter(["paused-iteration-unrecorded", "cold-resume-restarts"])
    assert failure_of(adapter, [Phase.generate, Phase.shrink], PROFILES["small"].sized(4)).finding.steps <= 4
