"""A pass needs evidence, and pausing gets the blame only for what it causes."""

from types import SimpleNamespace

import misbehaving

from loopcheck import examine, run
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.campaign.replay import replay
from loopcheck.campaign.settings import Settings
from loopcheck_strategies.workflow import Ask, Task
from shorthand import case_of, each, out


def statuses(report):
    return {result.name: result.status for result in report.invariants}


def test_a_crash_is_no_resumed_pause_even_if_its_invariant_is_not_selected():
    report = run(misbehaving.Down(), invariants=["no-restart"], cases=50)
    assert (report.verdict, report.coverage.pauses) == ("inconclusive", 0)


class Forgetful(ReferenceAdapter):
    def __init__(self, forgets):
        super().__init__()
        self.forgets = forgets

    def open(self, workflow, probe, options, saved):
        session = super().open(workflow, probe, options, saved)
        if self.forgets(workflow, options, saved):
            session.record = lambda run: None
        return session


def test_a_record_that_pausing_loses_is_a_finding():
    report = run(Forgetful(lambda workflow, options, saved: saved), cases=30)
    assert [finding.signature[:2] for finding in report.findings] == [("complete-detail-tree", "no-record")]


def test_options_may_keep_no_record():
    assert run(Forgetful(lambda _, options, saved: options["repeat"] == "back-edge"), cases=50).verdict == "pass"


def test_a_record_that_no_paused_run_gives_is_not_a_pass():
    report = run(Forgetful(lambda workflow, options, saved: workflow.size > 2), cases=30, corpus=False)
    assert (report.verdict, report.shortfall) == ("inconclusive", "no run that paused gave a record")
    assert statuses(report)["complete-detail-tree"] == "inconclusive"


def test_the_only_selected_invariant_must_be_exercised():
    report = run(invariants=["run-isolation"], strategy="sequential", corpus=False, cases=50)
    assert report.verdict == "inconclusive"


def test_a_total_that_is_not_a_number_is_wrong():
    class NotANumber(ReferenceAdapter):
        def open(self, *arguments):
            def record(run):
                result = read(run)
                result.totals[0].points = float("nan")
                return result

            session = super().open(*arguments)
            read, session.record = session.record, record
            return session

    assert examine(case_of(Task("task1")), NotANumber()).violations[0].invariant == "no-double-count"


def test_a_control_that_sees_the_same_wrong_value_under_another_name_clears_pausing():
    class KeepsTheFirstValue(ReferenceAdapter):
        def open(self, workflow, probe, options, saved):
            def task(step, saw, lane):
                return probe.task(step, first.setdefault(step, saw), lane)

            first = {}
            return super().open(
                workflow,
                SimpleNamespace(
                    clock=probe.clock, task=task, write=probe.write, blocked=probe.blocked, overlap=probe.overlap
                ),
                options,
                saved,
            )

    case = case_of(each(["a", "b"], Ask("ask1"), Task("task1", (out("ask1"),))))
    finding = replay(Settings(KeepsTheFirstValue()), case).finding
    assert (finding.violation.symptom, finding.kind) == ("wrong-answer", "not caused by pausing")
