"""What a case costs in a harness written the plain way, before any engine or oracle has run.

Nested Hypothesis composites make a pydantic workflow of 12 steps, and DeepDiff compares two equal traces of 60 events.
"""

from typing import Final

from deepdiff import DeepDiff
from hypothesis import HealthCheck, Phase, given, settings, strategies
from pydantic import BaseModel, JsonValue

from benchmarks.work import Work

_STEPS: Final = 12
_EVENTS: Final = 60
_CASES: Final = 100
_SIMPLE_KINDS: Final = ["task", "ask", "set"]
_ALL_KINDS: Final = [*_SIMPLE_KINDS, "if", "for_each", "repeat", "parallel"]
_VALUES: Final[list[JsonValue]] = [0, "", False, None, [], {}, 1, "a", True]
_ANY_VALUE: Final = strategies.sampled_from(_VALUES)


class _Step(BaseModel):
    kind: str
    value: JsonValue
    reads: int
    body: "list[_Step]"

    @property
    def size(self) -> int:
        return 1 + sum(step.size for step in self.body)


@strategies.composite
def _blocks(draw: strategies.DrawFn, room: int) -> list[_Step]:
    block = []
    while room > 0:
        room -= 1
        kind = draw(strategies.sampled_from(_ALL_KINDS if room else _SIMPLE_KINDS))
        body = []
        if kind not in _SIMPLE_KINDS:
            taken = draw(strategies.integers(1, room))
            body, room = draw(_blocks(taken)), room - taken
        block.append(_Step(kind=kind, value=draw(_ANY_VALUE), reads=draw(strategies.integers(0, _STEPS)), body=body))
    return block


def _trace() -> list[dict[str, object]]:
    places = (divmod(event, _STEPS) for event in range(_EVENTS))
    return [{"step": step, "path": [lap], "saw": [0, "", lap * _STEPS + step], "points": 1} for lap, step in places]


def plain_hypothesis() -> Work:
    expected, actual = _trace(), _trace()

    def run() -> list[list[_Step]]:
        workflows = []

        @given(_blocks(_STEPS))
        @settings(
            database=None,
            deadline=None,
            derandomize=True,
            max_examples=_CASES,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        def compare(workflow: list[_Step]) -> None:
            workflows.append(workflow)
            assert not DeepDiff(expected, actual)

        compare()
        return workflows

    assert [sum(step.size for step in workflow) for workflow in run()] == [_STEPS] * _CASES
    return Work(run, _CASES)
