"""`loopcheck.suite`: a campaign as a pytest class. docs/ci-gate.md is the guide."""

from functools import partial
from typing import Any, ClassVar, Final

import pytest

from loopcheck.campaign.engines import Engine
from loopcheck.contract.adapter import Adapter
from loopcheck.errors import UsageError
from loopcheck.pytest_plugin import SUMMARY_PROPERTY
from loopcheck.pytest_suite.outcome import Outcome, carry_out, explain
from loopcheck.pytest_suite.plan import Plan, check_arguments, kept_apart, make_plan
from loopcheck.pytest_suite.sharing import once_for_all_workers
from loopcheck.reporting.gate import Result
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
            raise pytest.Collector.CollectError(explain(error)) from None
        metafunc.parametrize("loopcheck_result", names, indirect=True)

    @pytest.fixture
    def loopcheck_result(self, request: pytest.FixtureRequest) -> Result:
        """The campaign runs in a fixture, so that a broken adapter is an error and no failure."""
        outcome = _outcome(request)
        if outcome.error:
            pytest.fail(outcome.error, pytrace=False)
        request.node.user_properties.append((SUMMARY_PROPERTY, outcome.summary))
        # A campaign that was cut short may not have come to the baseline's cases.
        return outcome.results.get(request.param) or Result(request.param, "inconclusive", outcome.summary)

    def test_engine(self, loopcheck_result: Result) -> None:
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
    plans, outcomes = request.config.stash[_PLANS], request.config.stash.setdefault(_OUTCOMES, {})
    plan = plans[_suite_id(request.node)]
    # A user's parametrised fixture may set the engine up differently, so each of its values gets a campaign.
    callspec = request.node.callspec
    variant = callspec.id.replace(request.param, "", 1) if len(callspec.params) > 1 else ""
    name = f"{plan.address} {variant}"
    if name not in outcomes:
        own_plan = partial(kept_apart, plan, variant, plans.values())
        outcomes[name] = once_for_all_workers(request, name, partial(carry_out, own_plan))
    return outcomes[name]
