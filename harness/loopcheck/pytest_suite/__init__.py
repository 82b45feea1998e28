"""`loopcheck.suite`: a campaign as a pytest class. docs/ci-gate.md is the guide."""

from typing import Any, ClassVar, Final

import pytest

from loopcheck.adapter import Adapter
from loopcheck.engines import Engine
from loopcheck.errors import UsageError
from loopcheck.pytest_plugin import SUMMARY_PROPERTY
from loopcheck.pytest_suite.outcome import Outcome, carry_out
from loopcheck.pytest_suite.plan import Plan, check_arguments, make_plan, with_own_folder
from loopcheck.pytest_suite.sharing import once_for_all_workers
from loopcheck.reporting.gate import Result
from loopcheck.text import printable
from loopcheck_strategies.case import InvalidCase

_PLANS: Final = pytest.StashKey[dict[str, Plan]]()
_OUTCOMES: Final = pytest.StashKey[dict[str, Outcome]]()


def suite(engine: Adapter | Engine | str | None = None, **settings: Any) -> "type[Suite]":
    """A test class with one item for each invariant and each file of the baseline, all from one campaign.

    The keywords are those of `loopcheck.run`. Their paths are relative to the test file.
    """
    __tracebackhide__ = True
    check_arguments(engine, settings)
    given = settings if engine is None else settings | {"engine": engine}
    return type("Suite", (Suite,), {"__test__": True, "given": given})


class Suite:
    """An ordinary test class, so that marks and autouse fixtures apply to it."""

    given: ClassVar[dict[str, Any]]

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if "loopcheck_result" not in metafunc.fixturenames:
            return
        plans = metafunc.config.stash.setdefault(_PLANS, {})
        try:
            plan = plans[_suite_id(metafunc.definition)] = make_plan(self.given, metafunc.definition)
            names = plan.item_names()
        except (UsageError, InvalidCase) as error:
            raise pytest.Collector.CollectError(f"loopcheck: {printable(str(error))}") from None
        metafunc.parametrize("loopcheck_result", names, indirect=True)

    @pytest.fixture
    def loopcheck_result(self, request: pytest.FixtureRequest) -> Result:
        """The campaign runs in a fixture, so that a broken adapter is an error and no failure."""
        outcome = _outcome(request)
        if outcome.error:
            pytest.fail(outcome.error, pytrace=False)
        request.node.user_properties.append((SUMMARY_PROPERTY, outcome.summary))
        return outcome.results[request.param]

    def test_engine(self, loopcheck_result: Result) -> None:
        __tracebackhide__ = True
        outcome, text = loopcheck_result.outcome, loopcheck_result.text
        if outcome == "skip":
            pytest.skip(text)
        if outcome == "known":
            pytest.xfail(text)
        if outcome != "pass":
            pytest.fail(text, pytrace=False)


def _suite_id(item: pytest.Item) -> str:
    return item.listchain()[-2].nodeid


def _outcome(request: pytest.FixtureRequest) -> Outcome:
    stash, name = request.config.stash, _suite_id(request.node)
    outcomes = stash.setdefault(_OUTCOMES, {})
    if name not in outcomes:
        plan = with_own_folder(stash[_PLANS][name], stash[_PLANS].values())
        outcomes[name] = once_for_all_workers(request, name, lambda: carry_out(plan))
    return outcomes[name]
