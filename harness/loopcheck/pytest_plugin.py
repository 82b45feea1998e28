"""The pytest options. Every pytest run loads this module, so the work is in `pytest_suite`, which loads on use."""

from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    import pytest

SUMMARY_PROPERTY: Final = "loopcheck"


def pytest_addoption(parser: "pytest.Parser") -> None:
    add = parser.getgroup("loopcheck").addoption
    add("--loopcheck-cases", type=int, metavar="N", help="How many cases each suite runs (default 500).")
    add("--loopcheck-seconds", type=float, metavar="S", help="Stop after this long. Alone, it lifts the count.")
    add("--loopcheck-seed", type=int, metavar="N", help="Another seed gives other cases (default 0).")
    add("--loopcheck-workers", type=int, metavar="N", help="Processes to run cases in (default: the cores, if safe).")
    add("--loopcheck-scheduler", metavar="ADDRESS", help="Run cases on this Dask cluster.")
    add("--loopcheck-strategy", metavar="NAME", help="default, small, large, sequential, concurrent, or module:attr.")
    add("--loopcheck-baseline", metavar="DIR", help="Known bugs, which are xfails.")
    add("--loopcheck-update-baseline", action="store_true", default=None, help="Accept today's bugs as known.")
    add("--loopcheck-against", metavar="COMMAND", help="The base build. Only what it does better fails.")
    add("--loopcheck-max-memory", type=int, metavar="MB", help="An engine that takes more fails (default 2048).")
    add("--loopcheck-out", metavar="DIR", help="Write reports and failing cases here.")
    add("--loopcheck-replay", metavar="CASE.json", help="Run this saved case instead of a campaign.")


def pytest_sessionstart(session: "pytest.Session") -> None:
    """A test file whose adapter cannot be made fails in collection, before any suite could clear the folder."""
    config, option = session.config, session.config.option
    if option.loopcheck_out and not (option.collectonly or option.loopcheck_replay or hasattr(config, "workerinput")):
        from loopcheck.reporting.folder import withdraw_reports

        withdraw_reports(config.invocation_params.dir / option.loopcheck_out)


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    """Summaries travel on the items' reports, which is how they get here from pytest-xdist's workers."""
    summaries = {
        str(value)
        for reports in terminalreporter.stats.values()
        for report in reports
        for name, value in getattr(report, "user_properties", ())
        if name == SUMMARY_PROPERTY
    }
    if summaries:
        terminalreporter.section("loopcheck")
        terminalreporter.line("\n".join(sorted(summaries)))
