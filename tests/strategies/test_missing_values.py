"""A missing value has one right result only where it is read or copied."""

from dataclasses import replace

import pytest

from loopcheck_strategies.case import InvalidCase
from loopcheck_strategies.oracle import expect
from loopcheck_strategies.validity import validate
from loopcheck_strategies.values import MISSING
from loopcheck_strategies.workflow import Condition, If, Repeat, Task
from shorthand import case_of, each, index, out

READER = Task("task2", (out("each1"),))


def loop(made_at):
    return replace(each(["a", "b"], If("if1", Condition(index(), made_at), (Task("task1"),), ())), result=out("task1"))


@pytest.mark.parametrize(("made_at", "seen"), [(0, MISSING), (1, "done")])
def test_the_last_iteration_decides(made_at, seen):
    case = case_of(loop(made_at), READER)
    validate(case)
    assert expect(case).occurrences[-1].saw == [seen]


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        ((loop(0), replace(READER, output=out("each1"))), "only a task or a set may read it"),
        ((Repeat("repeat1", 2, (loop(0), READER)),), "must not run twice"),
    ],
)
def test_any_other_use_is_refused(steps, problem):
    with pytest.raises(InvalidCase, match=problem):
        expect(case_of(*steps))
