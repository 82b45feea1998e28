"""The harness on the reference engine: each stage of a case, and the whole default campaign."""

from functools import cache
from typing import Final

import loopcheck
from benchmarks.work import Work
from loopcheck import invariants
from loopcheck.adapters.reference import ReferenceAdapter
from loopcheck.examiner import Examiner
from loopcheck.finding import investigate
from loopcheck.probe import Probe
from loopcheck.runner import Subject, execute
from loopcheck_strategies.grammar import Drawn, Grammar

_CASES: Final = 50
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
    failures = [examination for examination in map(examiner.examine, _cases()) if examination.violations][:_FINDINGS]

    def shrink_all() -> list[int]:
        return [investigate(examiner, failure, failure.violations[0], 0).steps for failure in failures]

    assert sum(shrink_all()) < sum(failure.drawn.case.workflow.size for failure in failures), "nothing was shrunk"
    return Work(shrink_all, len(failures))


def campaign() -> Work:
    report = loopcheck.run()
    assert report.verdict == "pass", report.verdict
    totals = {"steps": report.coverage.events["steps"], "pauses": report.coverage.pauses}
    return Work(loopcheck.run, report.cases, {name: total / report.cases for name, total in totals.items()})
