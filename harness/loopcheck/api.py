"""The library's entry points."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from loopcheck.baseline.known import first_covering
from loopcheck.campaign.engines import Engine
from loopcheck.campaign.report import Report
from loopcheck.campaign.settings import Settings
from loopcheck.contract.adapter import Adapter
from loopcheck.diagnosis.examiner import Examination, Examiner
from loopcheck.diagnosis.finding import Finding, investigate
from loopcheck.errors import UsageError
from loopcheck.reporting import narrative
from loopcheck.reporting.folder import DEFAULT_FOLDER, save_cases, withdraw_reports
from loopcheck.reporting.recording import Recording
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Case
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.profile import Profile
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.traits import traits
from loopcheck_strategies.validity import validate

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


class ConformanceError(AssertionError):
    def __init__(self, finding: Finding, replay_command: str) -> None:
        super().__init__(f"{narrative.title(finding)}\n\n{narrative.bug_report(finding, replay_command)}")
        self.finding = finding


def make_settings(engine: Adapter | Engine | str, **settings: Any) -> Settings:
    if settings.get("baseline") is not None:
        settings["baseline"] = Path(settings["baseline"])
    return Settings(Engine(engine) if isinstance(engine, str) else engine, **settings)


def run(engine: Adapter | Engine | str = "reference", *, out: Path | str | None = None, **settings: Any) -> Report:
    """Run a campaign. The keywords are the fields of `Settings`, and `out` is a folder for the reports."""
    folder = None if out is None else Path(out)
    if folder:
        withdraw_reports(folder)  # before the settings, which may be refused
    return Recording(make_settings(engine, **settings), folder).run()


@contextmanager
def examiner_for(settings: Settings) -> Iterator[Examiner]:
    invariants, subject = settings.load_invariants(), settings.load_subject()
    try:
        yield Examiner(subject, invariants)
    finally:
        settings.release(subject)


def examine_given(examiner: Examiner, case: Case) -> Examination:
    """Examine a case that the grammar did not just make for this engine."""
    validate(case)
    drawn = Drawn.of(case)
    if reason := unsupported(case, drawn.expected, examiner.capabilities):
        raise UsageError(f"the {examiner.subject.adapter.name} adapter cannot run this case: {reason}")
    return examiner.examine(drawn)


def examine(case: Case, engine: Adapter | Engine | str = "reference", **settings: Any) -> Examination:
    """Run one case, and return its violations with all the evidence."""
    with examiner_for(make_settings(engine, **settings)) as examiner:
        return examine_given(examiner, case)


# Hypothesis calls a failing test hundreds of times. Each bug is shrunk at the first of them only.
_findings_by_adapter: WeakKeyDictionary[Adapter, list[Finding]] = WeakKeyDictionary()
_findings_by_name: dict[Engine, list[Finding]] = {}


def check(case: Case, engine: Adapter | Engine | str = "reference", **settings: Any) -> None:
    """Raise `ConformanceError`, with a shrunk case, if the engine breaks an invariant on this one."""
    __tracebackhide__ = True
    chosen = make_settings(engine, **settings)
    with examiner_for(chosen) as examiner:
        examination = examine_given(examiner, case)
        if not examination.violations:
            return
        if isinstance(chosen.engine, Engine):
            earlier = _findings_by_name.setdefault(chosen.engine, [])
        else:
            earlier = _findings_by_adapter.setdefault(chosen.engine, [])
        violation = examination.violations[0]
        present = traits(examination.drawn, examiner.capabilities)
        index = first_covering((finding.bug for finding in earlier), violation, present)
        if index is None:
            earlier.append(investigate(examiner, examination, violation, 0))
        finding = earlier[-1 if index is None else index]
    saved = DEFAULT_FOLDER / save_cases(DEFAULT_FOLDER, finding)[0]
    raise ConformanceError(finding, narrative.replay_command(saved, chosen.engine_options()))


def cases(
    engine: Adapter | Capabilities | Engine | str = "reference", strategy: Profile | str = "default"
) -> "SearchStrategy[Case]":
    """A Hypothesis strategy of cases that this engine can run.

    Use `@settings(deadline=None)` on a test that calls `check`: a slow engine, or shrinking, outlasts the default.
    """
    from loopcheck_strategies import hypothesis_driver

    profile = Settings(strategy=strategy).load_profile()
    if isinstance(engine, Capabilities):
        return hypothesis_driver.cases(engine, profile)
    with examiner_for(make_settings(engine)) as examiner:
        return hypothesis_driver.cases(examiner.capabilities, profile)
