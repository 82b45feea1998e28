"""A `Reproduction` in a shape that JSON can carry: steps by id, and no tuples as keys."""

from dataclasses import dataclass, field, fields
from typing import Any, Final, Literal

from loopcheck.contract.claims import Claim, Survives
from loopcheck.contract.conversation import Action, Begin
from loopcheck.contract.messages import Record
from loopcheck.contract.reproduction import Reproduction
from loopcheck.contract.requests import Delivery, Request
from loopcheck.errors import UsageError
from loopcheck_strategies.actions import AnswerAsk, SendStray, Stray
from loopcheck_strategies.case import Options
from loopcheck_strategies.oracle import Expected, Lane, Occurrence, Path
from loopcheck_strategies.values import MISSING, Json
from loopcheck_strategies.workflow import Workflow


@dataclass(slots=True)
class FlatRequest:
    """One message to the engine. Without deliveries, it starts the run."""

    run: int
    deliveries: tuple[Delivery, ...] = ()
    bare: bool = False
    cold: bool = False
    stray: Stray | None = None


@dataclass(slots=True)
class FlatOccurrence:
    """One execution of a task or an ask. `after` has the positions of those that must finish just before it."""

    step: str
    lane: Lane
    path: Path
    after: tuple[int, ...]
    saw: list[Json]
    output: Json


@dataclass(slots=True)
class FlatExpected:
    """The right result of one run. `effects` are the executed reply, set, stop and fail steps."""

    status: Literal["done", "failed"]
    occurrences: list[FlatOccurrence]
    effects: list[tuple[str, Path]]
    points: list[tuple[Path, int]]


@dataclass(slots=True)
class FlatReproduction:
    """A workflow, what the human sent, the right result of each run, and the calls and the claim that show the bug."""

    workflow: Workflow
    options: Options
    requests: list[FlatRequest]
    expected: list[FlatExpected]
    records: dict[int, Record]
    diverges_at: int | None
    description: str
    conversation: list[Action] = field(default_factory=lambda: [Begin(0)])
    claim: Claim = field(default_factory=lambda: Survives(0, ""))
    sentence: str = "No claim was sent, so this only starts the run."


LATER_FIELDS: Final = frozenset({"conversation", "claim", "sentence"})
"""The first programs to speak this protocol do not send these, and some refuse them."""


def flatten(whole: Reproduction) -> FlatReproduction:
    if any(value is MISSING for run in whole.expected for one in run.occurrences for value in one.saw):
        raise UsageError("the protocol's export cannot say that a task should see a missing value")
    expected = [
        FlatExpected(
            run.status,
            [
                FlatOccurrence(one.step.id, one.lane, one.path, one.after, one.saw, one.output)
                for one in run.occurrences
            ],
            [(step.id, path) for step, path in run.effects],
            list(run.points.items()),
        )
        for run in whole.expected
    ]
    # Only the conversation can say what a crash or the like involves.
    plain = (one for one in whole.requests if one.action is None or isinstance(one.action, AnswerAsk | SendStray))
    requests = [
        FlatRequest(
            one.run, one.deliveries, one.bare, one.cold, one.action.how if isinstance(one.action, SendStray) else None
        )
        for one in plain
    ]
    return FlatReproduction(requests=requests, expected=expected, **_other_fields(whole))


def unflatten(flat: FlatReproduction) -> Reproduction:
    steps = {step.id: step for step in flat.workflow.steps()}
    expected = [_expected(run, steps) for run in flat.expected]
    return Reproduction(requests=list(map(_request, flat.requests)), expected=expected, **_other_fields(flat))


def _other_fields(reproduction: Reproduction | FlatReproduction) -> dict[str, Any]:
    return {
        one.name: getattr(reproduction, one.name)
        for one in fields(reproduction)
        if one.name not in ("requests", "expected")
    }


def _request(flat: FlatRequest) -> Request:
    action = SendStray(flat.stray) if flat.stray else AnswerAsk() if flat.deliveries else None
    return Request(flat.run, flat.deliveries, flat.bare, flat.cold, action)


def _expected(flat: FlatExpected, steps: dict[str, Any]) -> Expected:
    run = Expected(flat.status, effects=[(steps[step], path) for step, path in flat.effects], points=dict(flat.points))
    for order, one in enumerate(flat.occurrences):
        occurrence = Occurrence(order, steps[one.step], one.lane, one.path, one.after, one.saw, one.output)
        run.occurrences.append(occurrence)
        run.by_place.setdefault((one.step, one.lane), []).append(occurrence)
        if occurrence.step.kind == "ask":
            run.asks.append(occurrence)
    return run
