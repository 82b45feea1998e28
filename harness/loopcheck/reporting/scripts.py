"""Has a worker write and try the script of each finding, since both run the engine."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Final

from loopcheck.campaign.report import Report
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workbench import Workbench
from loopcheck.campaign.workers import job_for, run_once, start_workers
from loopcheck.diagnosis.examiner import Examination
from loopcheck.diagnosis.finding import Finding
from loopcheck.errors import UsageError
from loopcheck.invariants import Violation
from loopcheck.redaction import redacted_command
from loopcheck.reporting.export import TriedScript, tried_script
from loopcheck_strategies.case import Case

MAX_SCRIPTS: Final = 40


def script_for_case(settings: Settings, case: Case) -> TriedScript:
    return run_once(settings, _for_case, case)


def scripts_for_findings(settings: Settings, report: Report, stopped: Callable[[], bool]) -> dict[str, TriedScript]:
    """By the file name of the finding's case. A failure here leaves a caution, and costs no finding."""
    scripts: dict[str, TriedScript] = {}
    workers_wanted = settings.workers if report.supervised else 0
    try:
        with closing(start_workers(replace(settings, against=None, scheduler=None, workers=workers_wanted))) as workers:
            for finding in report.findings[:MAX_SCRIPTS]:
                if finding.violation.symptom != "out-of-memory":  # trying its script would take the worker down
                    workers.submit(job_for(_for_finding, finding), partial(scripts.__setitem__, finding.file_name()))
            while not (workers.idle or stopped()):
                workers.poll()
    except UsageError as error:
        report.cautions.append(f"Some findings have no script: {error}")
    return scripts


def _for_case(bench: Workbench, case: Case) -> TriedScript:
    return _script(bench, bench.examine_given(case), None)


def _for_finding(bench: Workbench, finding: Finding) -> TriedScript:
    return _script(bench, finding.examination, finding.violation)


def _script(bench: Workbench, examination: Examination, violation: Violation | None) -> TriedScript:
    settings = bench.settings
    names = [name for name in settings.invariants if isinstance(name, str)]
    keywords = {
        "invariants": names,
        "resume_with": settings.resume_with and redacted_command(settings.resume_with),
        "timeout": settings.timeout,
    }
    return tried_script(
        examination, bench.examiner.subject.adapter, violation, engine=settings.engine, settings=keywords
    )
