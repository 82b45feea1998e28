"""The harness on the reference engine: each stage of a case, and the whole default campaign."""

from functools import cache, partial
from itertools import islice
from typing import Final

import loopcheck
from benchmarks.work import Work
from loopcheck import invariants
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.contract.probe import Probe
from loopcheck.diagnosis.examiner import Examiner
from loopcheck.diagnosis.investigation import Lead, investigate
from loopcheck.execution.runner import Subject, execute
from loopcheck_strategies.actions import move
from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.grammar import Drawn, Grammar
from loopcheck_strategies.workflow import Ask, Condition, Const, ForEach, If, Parallel, Ref, Repeat, Set, Task, Workflow

_CASES: Final = 200
_FINDINGS: Final = 3
_FAULT: Final = "inner-outputs-lost"


def _draw() -> list[Drawn]:
    grammar = Grammar(ReferenceAdapter.capabilities)
    return [grammar.generate(0, number) for number in range(_CASES)]


_cases = cache(_draw)


def generate() -> Work:
    return Work(_draw, len(_cases()))


def oracle() -> Work:
    cases = [drawn.case for drawn in _cases()]
    return Work(lambda: [Drawn.of(case) for case in cases], _CASES)


def compile_() -> Work:
    adapter, probe = ReferenceAdapter(), Probe(lambda task: (None, 0))
    cases = [drawn.case for drawn in _cases()]
    return Work(lambda: [adapter.open(case.workflow, probe, case.script.options, None) for case in cases], _CASES)


def run() -> Work:
    subject, cases = Subject(ReferenceAdapter()), _cases()
    return Work(lambda: [execute(drawn, subject) for drawn in cases], _CASES)


def judge() -> Work:
    examinations = list(map(Examiner(Subject(ReferenceAdapter())).examine, _cases()))
    assert not any(examination.violations for examination in examinations)
    return Work(lambda: [invariants.judge(examination.evidence) for examination in examinations], _CASES)


def shrink() -> Work:
    examiner = Examiner(Subject(ReferenceAdapter([_FAULT])))
    failures = list(islice((one for one in map(examiner.examine, _cases()) if one.violations), _FINDINGS))

    def shrink_all() -> list[int]:
        return [investigate(examiner, Lead(0, failure, failure.violations[0])).steps for failure in failures]

    assert sum(shrink_all()) < sum(failure.drawn.case.workflow.size for failure in failures), "nothing was shrunk"
    return Work(shrink_all, len(failures))


def _typical_case() -> Case:
    item, answer, total = Ref("item", "each1"), Ref("output", "ask1"), Ref("variable", "total1")
    inner = Repeat("repeat1", 2, (Task("task2", (item, answer)), Set("set1", "total1", Const(1), add=True)))
    branch = If("if1", Condition(item, "b"), (Ask("ask2"),), (Task("task3", (total,)),))
    each = ForEach("each1", Const(["a", "b"]), (Task("task1", (item,)), Ask("ask1"), inner, branch))
    fork = Parallel("parallel1", ((Ask("ask3"),), (Task("task4", (total,)),)))
    return Case(Workflow((each, fork), {"total1": 0}), Script(moves=(move(cold=True), move("bare"))))


def fixed_case() -> Work:
    """All but generation, on a case that does not change with the grammar. It is made anew, so no cache has it."""
    examiner = Examiner(Subject(ReferenceAdapter()))
    assert not examiner.examine(Drawn.of(_typical_case())).violations
    return Work(lambda: examiner.examine(Drawn.of(_typical_case())))


def campaign() -> Work:
    """In this process, since the timer does not see the CPU time of a worker."""
    run_here = partial(loopcheck.run, workers=0)
    report = run_here()
    assert report.verdict == "pass", report.verdict
    totals = {"steps": report.coverage.events["steps"], "pauses": report.coverage.pauses}
    return Work(run_here, report.cases, {name: total / report.cases for name, total in totals.items()})
