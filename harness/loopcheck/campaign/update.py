"""Checks that the engine behaved the same all through an update, so that no outage gets into the baseline."""

from collections.abc import Iterator
from typing import Any, Final

from loopcheck.baseline.known import KnownBug, replay_saved
from loopcheck.campaign.workbench import Workbench
from loopcheck.campaign.workers import Job, job_for
from loopcheck.diagnosis.finding import Finding
from loopcheck.diagnosis.investigation import RERUNS
from loopcheck_strategies.grammar import Drawn

_UNSETTLED: Final = "the engine changed its behaviour during the update"


def closing_checks(
    went_through: Drawn | None, known: list[KnownBug], findings: list[Finding]
) -> Iterator[Job[Any, str | None]]:
    """Each job gives the reason not to update, or None."""
    if went_through:
        yield job_for(_still_goes_through, went_through)
    yield from (job_for(_still_stale, bug) for bug in known if bug.stale)
    yield from (job_for(_still_shows, finding) for finding in findings if finding.kind != "flaky")


def _still_goes_through(bench: Workbench, drawn: Drawn) -> str | None:
    if all(bench.examiner.examine(drawn).derailed for _ in range(RERUNS)):
        return f"{_UNSETTLED}: a case that went through at first no longer does"
    return None


def _still_stale(bench: Workbench, bug: KnownBug) -> str | None:
    return None if replay_saved(bench.examiner, bug.saved).stale else f"{_UNSETTLED}: {bug.saved.path.name} came back"


def _still_shows(bench: Workbench, finding: Finding) -> str | None:
    if any(bench.examiner.examine(finding.examination.drawn).shows(finding.signature) for _ in range(RERUNS)):
        return None
    return f"{_UNSETTLED}: a steady failure of {finding.invariant} went away"
