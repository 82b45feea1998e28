"""One saved case, run by itself."""

from typing import NamedTuple

from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workbench import Build, Workbench
from loopcheck.campaign.workers import run_once
from loopcheck.diagnosis.examiner import Examination
from loopcheck.diagnosis.finding import Finding
from loopcheck.diagnosis.investigation import Lead, classified
from loopcheck_strategies.case import Case


class Replay(NamedTuple):
    build: Build
    examination: Examination
    finding: Finding | None


def replay(settings: Settings, case: Case) -> Replay:
    return run_once(settings, _replay, case)


def _replay(bench: Workbench, case: Case) -> Replay:
    examination, finding = bench.examine_given(case), None
    if examination.violations:
        violation = examination.violations[0]
        origin = bench.switch.origin(examination, violation) if bench.switch else None
        finding = classified(bench.examiner, Lead(0, examination, violation, origin))
    return Replay(Build.of(bench.examiner), examination, finding)
