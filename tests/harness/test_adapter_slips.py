"""A wrong type from an adapter is named as such, and is neither a finding nor a crash of loopcheck."""

import misbehaving
import pytest

from loopcheck import AdapterError, Entry, Outcome, Pending, Record, Total, run
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck_strategies.workflow import Task


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ("done", "not an Outcome"),
        (Outcome("finished"), "status of paused, done, failed, refused"),
        (Outcome("done", None), "not both lists"),
        (Outcome("done", replies="reply1"), "not both lists"),
        (Outcome("paused", ["ask1"]), "not a Pending"),
        (Outcome("paused", [Pending(Task("task1"))]), "not the id of an ask"),
    ],
)
def test_a_malformed_outcome(outcome, message):
    adapter = misbehaving.Meddling()
    adapter.on_outcome = lambda _: outcome
    with pytest.raises(AdapterError, match=message):
        run(adapter, cases=1)


def opening(change):
    class Slipping(ReferenceAdapter):
        def open(self, workflow, probe, options, saved):
            return change(super().open(workflow, probe, options, saved), probe)

    return Slipping()


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ([Entry("task1")], "not a Record"),
        (Record([Entry("task1", [["each1", 0]])]), "not an Entry"),
        (Record([Entry("task1", (["each1", 0],))]), "not an Entry"),
        (Record(totals=[Total([], 1)]), "not a Total"),
    ],
)
def test_a_malformed_record(record, message):
    def with_record(session, probe):
        session.record = lambda name: record
        return session

    with pytest.raises(AdapterError, match=message):
        run(opening(with_record), cases=1)


def test_a_step_reported_in_place_of_its_id():
    def reporting(session, probe):
        probe.task(Task("task1"))
        return session

    with pytest.raises(AdapterError, match="not the id of a task"):
        run(opening(reporting), cases=1)


def test_no_session():
    with pytest.raises(AdapterError, match="returned no session"):
        run(opening(lambda session, probe: None), cases=1)
