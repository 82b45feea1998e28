"""The library's entry points."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from loopcheck.campaign.engines import Engine
from loopcheck.campaign.report import Report
from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workbench import Workbench
from loopcheck.campaign.workers import run_once
from loopcheck.contract.adapter import Adapter
from loopcheck.diagnosis.examiner import Examination
from loopcheck.diagnosis.finding import Finding
from loopcheck.diagnosis.investigation import Lead, investigate
from loopcheck.reporting import narrative
from loopcheck.reporting.folder import DEFAULT_FOLDER, save_case, withdraw_reports
from loopcheck.reporting.recording import Recording
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Case
from loopcheck_strategies.profile import Profile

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


def run(engine: Adapter | Engine | str | None = None, *, out: Path | str | None = None, **settings: Any) -> Report:
    """Run a campaign. The keywords are the fields of `Settings`, and `out` is a folder for the reports."""
    folder = None if out is None else Path(out)
    if folder:
        withdraw_reports(folder)  # before the settings, which may be refused
    return Recording(make_settings(Engine() if engine is None else engine, **settings), folder).run()


def examine(case: Case, engine: Adapter | Engine | str = "reference", **settings: Any) -> Examination:
    """Run one case, and return its violations with all the evidence. With `workers=1`, it runs in a worker."""
    if settings.get("workers"):
        return run_once(make_settings(engine, **settings), Workbench.examine_given, case)
    with closing(Workbench(make_settings(engine, **settings))) as bench:
        return bench.examine_given(case)


# Hypothesis calls a failing test hundreds of times. Each bug is shrunk at the first of them only.
_findings_by_adapter: WeakKeyDictionary[Adapter, list[Finding]] = WeakKeyDictionary()
_findings_by_name: dict[Engine, list[Finding]] = {}


def check(case: Case, engine: Adapter | Engine | str = "reference", **settings: Any) -> None:
    """Raise `ConformanceError`, with a shrunk case, if the engine breaks an invariant on this one."""
    __tracebackhide__ = True
    chosen = make_settings(engine, **settings)
    with closing(Workbench(chosen)) as bench:
        examination = bench.examine_given(case)
        if not examination.violations:
            return
        if isinstance(chosen.engine, Engine):
            earlier = _findings_by_name.setdefault(chosen.engine, [])
        else:
            earlier = _findings_by_adapter.setdefault(chosen.engine, [])
        lead = Lead(0, examination, examination.violations[0])
        finding = next((finding for finding in earlier if finding.pattern.covers(lead.pattern)), None)
        if finding is None:
            earlier.append(finding := investigate(bench.examiner, lead))
    saved = save_case(DEFAULT_FOLDER, finding)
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
    with closing(Workbench(make_settings(engine))) as bench:
        return hypothesis_driver.cases(bench.examiner.capabilities, profile)
