"""A claim fails on the faulty engine, and holds when the same calls are made on the correct one."""

import pytest

import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.contract import claims
from loopcheck.contract.conversation import Begin, Place, Restore
from loopcheck.contract.messages import Answer, Outcome
from loopcheck.contract.probe import Probe
from loopcheck.errors import EngineCrash, EngineHang
from loopcheck.execution.performer import Performer
from loopcheck.reporting.export import reproduction_of
from loopcheck_engine.faults import FAULTS
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.values import same


class Script:
    """Does what an exported script would."""

    def __init__(self, reproduction, adapter):
        tasks = {step.id: step for step in reproduction.workflow.steps() if step.kind == "task"}
        performer = Performer(tasks, reproduction.expected)
        probe = Probe(performer.perform)
        self.session = adapter.open(reproduction.workflow, probe, reproduction.options, None)
        self.outcomes, self.tasks, self.replies = [], [], []
        for action in reproduction.conversation:
            probe.log = []
            if isinstance(action, Restore):
                self.session = adapter.open(reproduction.workflow, probe, reproduction.options, self.session.save())
                self.outcomes.append(Outcome("paused"))
                continue
            performer.run = action.run
            probe.seconds += 1000
            self.outcomes.append(self.send(action))
            if self.outcomes[-1].status == "paused":
                self.session.views(str(action.run))
            if action.run == reproduction.claim.run:
                self.tasks += probe.log
                self.replies += self.outcomes[-1].replies
        self.last_tasks = probe.log

    def send(self, action):
        if isinstance(action, Begin):
            return self.session.start(str(action.run))
        answers = [Answer(a.ask.place.step, a.value, None if action.bare else self.id(a.ask)) for a in action.answers]
        return self.session.resume(str(action.run), answers)

    def id(self, listed, action=None):
        pending = self.outcomes[listed.action if action is None else action].pending
        return next((ask.id for ask in pending if Place(ask.step, ask.lane) == listed.place), None)

    def holds(self, claim):
        last = self.outcomes[-1]
        match claim:
            case claims.Saw():
                runs = [task for task in self.tasks if Place(task.step, task.lane) == claim.task]
                return same(runs[claim.nth].saw[claim.slot], claim.value, one_number_type=True)
            case claims.Ran():
                ran = [Place(task.step, task.lane) for task in self.tasks]
                ran = tuple(place for place in ran if claim.among is None or place in claim.among)
                return ran == claim.tasks[: None if claim.complete else len(ran)]
            case claims.Waits():
                listed = sorted(Place(ask.step, ask.lane) for ask in last.pending)
                others = tuple(ask for ask in listed if ask not in claim.perhaps)
                return last.status == "paused" and bool(listed) and others == claim.asks
            case claims.Ended():
                return last.status == claim.status
            case claims.DistinctIds():
                ids = [ask.id for ask in last.pending] + [self.id(ask) for ask in claim.spent]
                return len(set(ids)) == len(ids)
            case claims.KeepsId():
                return self.id(claim.ask) == self.id(claim.ask, -1)
            case claims.Unchanged():
                before = self.outcomes[claim.before]
                as_it_was = last.status == "refused" or (last.status, last.pending) == (before.status, before.pending)
                return as_it_was and not self.last_tasks and not last.replies
            case claims.Survives():
                return True
            case claims.Replied():
                return self.replies.count(claim.reply) == claim.times
            case claims.Said():
                said = tuple(reply for reply in self.replies if reply in claim.among)
                return said == claim.replies[: len(said)]
        return self.read_holds(claim)

    def read_holds(self, claim):
        if not isinstance(claim, claims.Shows):
            return self.record_holds(claim, self.session.record(str(claim.run)))
        [view] = self.session.views(str(claim.run))
        if isinstance(claim.that, claims.Survives):
            return True
        if isinstance(claim.that, claims.Waits):
            return tuple(sorted(Place(ask.step, ask.lane) for ask in view.pending)) == claim.that.asks
        return self.record_holds(claim.that, view.record)

    def record_holds(self, claim, record):
        if isinstance(claim, claims.Recorded):
            return list(record.entries).count((claim.step, claim.path)) == claim.times
        field = "rows_claimed" if claim.unit == "rows" else claim.unit
        figures = [getattr(total, field) for total in record.totals if total.path == claim.path]
        return all(abs(figure - claim.value) < 0.05 for figure in figures if figure is not None)


def passes(reproduction, adapter):
    try:
        return Script(reproduction, adapter).holds(reproduction.claim)
    except (EngineCrash, EngineHang):
        return False


def is_ambiguous(reproduction, correct):
    """A fault that hides an ask gets a bare answer, which the correct engine may give to the hidden one."""
    outcomes = Script(reproduction, correct).outcomes
    bare = (action for action in reproduction.conversation if getattr(action, "bare", False) and not action.stray)
    return any(len(outcomes[action.answers[0].ask.action].pending) > 1 for action in bare)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_claim_tells_the_faulty_engine_from_the_correct_one(fault):
    faulty, correct = ReferenceAdapter(faults=(fault,)), ReferenceAdapter()
    grammar, found = Grammar(faulty.capabilities), 0
    for number in range(1000):
        examination = loopcheck.examine(grammar.generate(0, number).case, faulty)
        if examination.violations:
            reproduction = reproduction_of(examination, faulty)
            if is_ambiguous(reproduction, correct):
                continue
            verdicts = passes(reproduction, faulty), passes(reproduction, correct)
            assert verdicts == (False, True), f"{reproduction.claim}\n{reproduction.description}"
            found += 1
        if found == 5 or (found and number > 100):
            break
    assert found


def test_the_claim_of_a_case_that_passes_holds():
    correct = ReferenceAdapter()
    for number in range(30):
        examination = loopcheck.examine(Grammar(correct.capabilities).generate(0, number).case, correct)
        assert passes(reproduction_of(examination, correct), correct)
