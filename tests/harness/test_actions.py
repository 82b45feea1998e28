"""The actions of docs/actions.md: the correct engine passes, and each law allows what it should and no more."""

import pickle
from dataclasses import replace

import pytest

import loopcheck
from loopcheck import Adapter, Capabilities, Outcome, Overlapped, Pending, Session, StepFailed
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.campaign.coverage import Coverage
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.execution.runner import Subject
from loopcheck.reporting.export import export_examined
from loopcheck.reporting.narrative import conversation
from loopcheck_strategies.actions import AmendVariable, AnswerAsk, CrashRequest, FailOnce, OverlapAnswers
from loopcheck_strategies.capabilities import ACTION_FEATURES
from loopcheck_strategies.grammar import Drawn, Grammar
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.workflow import Ask, Condition, Const, If, Parallel, Set, Task
from shorthand import case_of, each, out, var

REFERENCE = ReferenceAdapter()


def with_action(action, *body, **more):
    return case_of(*body, moves=((action, AnswerAsk()),), **more)


def talk(examination):
    return [(exchange.sent, exchange.happened) for exchange in conversation(examination)]


@pytest.mark.parametrize("upgrade", [None, ReferenceAdapter()])
def test_the_correct_engine_passes_with_every_action_and_each_takes_place(upgrade):
    examiner, coverage = Examiner(Subject(REFERENCE, upgrade)), Coverage()
    grammar = Grammar(REFERENCE.capabilities, Profile(always=ACTION_FEATURES))
    for number in range(150):
        examination = examiner.examine(grammar.generate(0, number))
        assert examination.violations == [], number
        coverage.add(examination.evidence, cut_short=False)
        assert pickle.loads(pickle.dumps(examination.evidence.history.turns)) == examination.evidence.history.turns
    assert [name for name, count in coverage.table(REFERENCE.capabilities)["action"].items() if not count] == []


def test_declaring_actions_changes_no_workflow():
    without = replace(REFERENCE.capabilities, features=REFERENCE.capabilities.features - ACTION_FEATURES)
    for number in range(50):
        plain, full = (Grammar(one).generate(0, number).case for one in (without, REFERENCE.capabilities))
        assert plain.workflow == full.workflow
        assert ACTION_FEATURES.isdisjoint(action.needs for action in plain.script.actions)


@pytest.mark.parametrize("nth", range(1, 7))
def test_a_crash_among_tasks_that_look_alike_is_no_false_alarm(nth):
    case = with_action(CrashRequest("write", nth), Ask("ask1"), each(["a", "b", "c"], Task("task1")))
    assert loopcheck.examine(case, REFERENCE).violations == []


def test_a_repeated_task_passes_on_its_own_value_under_one_number_type():
    count = (Set("set1", "var1", Const(0.5), add=True), Task("task1", (var(),), var()), Task("task2", (out("task1"),)))
    for nth in range(1, 9):
        case = with_action(CrashRequest("write", nth), Ask("ask1"), each([*"abcd"], *count), variables={"var1": 0})
        assert symptoms(case, REFERENCE) == []


def test_a_lost_answer_is_sent_again():
    examination = loopcheck.examine(with_action(CrashRequest("write", 1), Ask("ask1")), REFERENCE)
    assert talk(examination)[1:] == [
        ('answer ask1 = "ask1#1" (by id)', "the process is killed at write 1"),
        ("recover (after a cold restore)", "paused at ask1"),
        ('answer ask1 = "ask1#1" again (by id)', "done"),
    ]
    with pytest.raises(loopcheck.UsageError, match="cannot export the action 'crash'"):
        export_examined(examination, REFERENCE)


def test_the_control_of_an_amended_case_sets_the_variable():
    case = with_action(AmendVariable("ask1", "var1", 7), Ask("ask1"), Task("task1", (var(),)), variables={"var1": 1})
    examiner = Examiner(Subject(REFERENCE))
    control = examiner.examine(examiner.control(Drawn.of(case)))
    assert (control.violations, control.evidence.history.turns[0].tasks[-1].saw) == ([], [7])


class Scripted(Adapter, Session):
    """Plays the given ends of requests, for what the reference engine never does."""

    def __init__(self, features, **calls):
        self.capabilities, self.calls = Capabilities(frozenset({"by-id", *features})), calls

    def open(self, workflow, probe, options, saved):
        self.probe = probe
        return self

    def start(self, run):
        return self.calls["start"]

    def resume(self, run, answers):
        return self.calls["resume"](self.probe)

    def retry(self, run):
        return self.calls["retry"](self.probe)

    def overlap(self, run, first, second):
        return self.calls["overlap"]


def paused(*asks):
    return Outcome("paused", [Pending(ask, ask) for ask in asks])


def symptoms(case, adapter):
    return [violation.symptom for violation in Examiner(Subject(adapter)).examine(Drawn.of(case)).violations]


@pytest.mark.parametrize(
    ("ends", "wanted"),
    [
        (Overlapped(paused("ask2"), Outcome("refused"), paused("ask2")), []),
        (Overlapped(Outcome("refused"), paused("ask1"), paused("ask1")), []),
        (Overlapped(Outcome("refused"), Outcome("refused"), paused("ask1", "ask2")), ["both-refused"]),
        (Overlapped(paused("ask2"), Outcome("failed"), paused("ask2")), ["overlap-failed"]),
        (Overlapped(paused("ask2"), paused("ask1"), paused("ask2")), ["asked-again"]),
    ],
)
def test_one_of_two_overlapping_siblings_may_be_refused(ends, wanted):
    case = with_action(OverlapAnswers("sibling"), Parallel("parallel1", ((Ask("ask1"),), (Ask("ask2"),))))
    calls = {"start": paused("ask1", "ask2"), "overlap": ends, "resume": lambda probe: Outcome("done")}
    assert symptoms(case, Scripted({"parallel", "overlap-sibling"}, **calls)) == wanted


@pytest.mark.parametrize(("goes_on", "wanted"), [(True, []), (False, ["step-skipped"])])
def test_a_run_goes_on_after_its_condition_failed(goes_on, wanted):
    def resume(probe):
        with pytest.raises(StepFailed):
            probe.condition("if1")
        return Outcome("failed")

    def retry(probe):
        if goes_on:
            probe.condition("if1")
            probe.task("task1")
        return Outcome("done")

    case = with_action(
        FailOnce("condition"), Ask("ask1"), If("if1", Condition(out("ask1"), "ask1#1"), (Task("task1"),))
    )
    adapter = Scripted({"if", "continue-condition"}, start=paused("ask1"), resume=resume, retry=retry)
    assert symptoms(case, adapter) == wanted
