"""A claim fails on the faulty engine, and holds when the same calls are made on the correct one."""

import pytest

import loopcheck
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.contract import claims, conversation
from loopcheck.contract.conversation import Begin, Place, Restore
from loopcheck.contract.messages import Answer, Outcome
from loopcheck.contract.probe import Probe
from loopcheck.errors import EngineCrash, EngineHang
from loopcheck.execution.actions.failure import spared_steps
from loopcheck.execution.performer import Performer
from loopcheck.execution.saboteur import Saboteur
from loopcheck.reporting.export import reproduction_of
from loopcheck_engine.faults import FAULTS
from loopcheck_strategies.actions import CrashRequest, FailOnce
from loopcheck_strategies.grammar import Grammar
from loopcheck_strategies.values import same


class Script:
    """Does what an exported script would."""

    def __init__(self, reproduction, adapter):
        tasks = {step.id: step for step in reproduction.workflow.steps() if step.kind == "task"}
        self.performer, self.saboteur = Performer(tasks, reproduction.expected), Saboteur()
        probe = Probe(self.performer.perform, reach=self.saboteur.reach)
        self.open = lambda saved: adapter.open(reproduction.workflow, probe, reproduction.options, saved)
        self.spared = spared_steps(reproduction.workflow)
        self.session = self.open(None)
        self.outcomes, self.tasks, self.replies = [], [], []
        for action in reproduction.conversation:
            probe.log = []
            if isinstance(action, Restore):
                self.outcomes.append(self.restore())
                continue
            request = getattr(action, "request", action)
            self.performer.run = request.run
            probe.seconds += 1000
            self.outcomes.append(self.send(action, str(request.run)))
            if action.kind != "bookmark" and self.outcomes[-1].status == "paused":
                self.session.views(str(request.run))
            counts = action.kind != "bookmark" and getattr(request, "stray", None) != "abandoned"
            if request.run == reproduction.claim.run and counts:
                self.tasks += probe.log
                self.replies += self.outcomes[-1].replies
        self.last_tasks = probe.log

    def restore(self):
        self.session = self.open(self.session.save())

    def send(self, action, run):
        match action:
            case Begin():
                return self.session.start(run)
            case conversation.Respond():
                return self.session.resume(run, self.answers(action.answers, action.bare))
            case conversation.Amend():
                return self.session.amend(run, action.variable, action.value)
            case conversation.Bookmark():
                return self.session.bookmark(run)
            case conversation.Overlap():
                ends = self.session.overlap(run, self.answers([action.first]), self.answers([action.second]))
                return Outcome(ends.after.status, ends.after.pending, [*ends.first.replies, *ends.second.replies])
        self.performer.may_repeat = True
        answers = self.answers(action.request.answers, action.request.bare)
        if isinstance(action, conversation.RespondAt):
            return self.session.resume_from(run, self.outcomes[action.bookmark], answers, action.fork)
        return self.struck(action, run, answers)

    def struck(self, action, run, answers):
        crashes = action.kind == "crash"
        self.saboteur.arm(
            *[CrashRequest(action.at, action.nth)] if crashes else [FailOnce(action.at, action.nth), self.spared]
        )
        try:
            outcome = self.session.resume(run, answers)
        except EngineCrash:
            if not self.saboteur.struck:
                raise
        struck = self.saboteur.struck
        self.saboteur.arm(None)
        if not struck:
            return outcome
        if crashes or action.cold:
            self.restore()
        outcome = self.session.recover(run) if crashes else self.session.retry(run)
        lost = self.id(action.request.answers[0].ask) in [ask.id for ask in outcome.pending]
        return self.session.resume(run, answers) if crashes and lost else outcome

    def answers(self, addressed, bare=False):
        return [Answer(one.ask.place.step, one.value, None if bare else self.id(one.ask)) for one in addressed]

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
            case claims.RanWithin():
                got = [task.saw for task in self.tasks if Place(task.step, task.lane) == claim.task]
                among = lambda saw, others: any(same(saw, other, one_number_type=True) for other in others)  # noqa: E731
                seen_all = not claim.complete or all(among(saw, got) for saw in claim.saw)
                return claim.least <= len(got) <= claim.most and seen_all and all(among(saw, claim.saw) for saw in got)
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
