"""Fixed cases: a few plain ones to try an adapter, and the classics that every campaign starts with."""

from typing import Final, NamedTuple

from loopcheck_strategies.actions import move
from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.workflow import (
    Ask,
    Call,
    Condition,
    Const,
    ForEach,
    If,
    Parallel,
    Ref,
    Repeat,
    Set,
    Subworkflow,
    Task,
    Workflow,
)

_ITEM, _INDEX = Ref("item", "each1"), Ref("index", "each1")
_ASK, _ANSWER, _OUTPUT = Ask("ask1"), Ref("output", "ask1"), Ref("output", "task1")
_TWO_ITEMS = Const(["a", "b"])
_COLD = Script(moves=(move(cold=True),))

SMOKE: Final = (
    Case(Workflow((Task("task1"),))),
    Case(Workflow((Task("task1", output=Const("x")), Task("task2", (_OUTPUT,), points=2)))),
    Case(Workflow((ForEach("each1", _TWO_ITEMS, (Task("task1", (_ITEM,)),)),))),
)


class Rule(NamedTuple):
    """A rule that adapters are apt to get wrong, and the plainest workflow that shows it."""

    text: str
    workflow: Workflow
    symptoms: frozenset[str]
    """What a slip looks like. Anything else, such as a crash, is left for the campaign to find."""


def _seeing(*refs: Ref) -> Task:
    return Task("task2", refs)


_LANES: Final = "A lane lists the items of the enclosing concurrent loops and the ids of the enclosing calls."
_RESULTS: Final = "A loop outputs its result of the last iteration or, with collect, a list of all in item order."
_VALUES: Final = frozenset({"lost", "changed", "wrong-path"})
_ECHO, _EACH, _VARIABLE = Task("task1", (_ITEM,), _ITEM), Ref("output", "each1"), Ref("variable", "variable1")
_CALL, _SUB = Call("call1", "sub1", Const("x")), (Subworkflow("sub1", (Task("task1"),)),)
_NESTED = Workflow((ForEach("each1", _TWO_ITEMS, (ForEach("each2", _TWO_ITEMS, (Task("task1", points=2),)),)),))
_TOTALS: Final = frozenset({"points-too-high", "points-too-low", "seconds-too-high", "seconds-too-low"})

_ONLY_FIRST = If("if1", Condition(_INDEX, 0), (Task("task1"),), ())

RULES: Final = (
    Rule(_LANES, Workflow((ForEach("each1", _TWO_ITEMS, (Task("task1"),), concurrent=True),)), _VALUES),
    Rule(_LANES, Workflow((ForEach("each1", _TWO_ITEMS, (_CALL,)),), subworkflows=_SUB), _VALUES),
    Rule(
        "The index of a loop counts its iterations from 0.",
        Workflow((ForEach("each1", _TWO_ITEMS, (_seeing(_INDEX),)),)),
        _VALUES,
    ),
    Rule(
        "The index of a repeat counts its passes from 0.",
        Workflow((Repeat("repeat1", 2, (_seeing(Ref("index", "repeat1")),)),)),
        _VALUES,
    ),
    Rule(_RESULTS, Workflow((ForEach("each1", _TWO_ITEMS, (_ECHO,), result=_OUTPUT), _seeing(_EACH))), _VALUES),
    Rule(
        _RESULTS,
        Workflow((ForEach("each1", _TWO_ITEMS, (_ECHO,), result=_OUTPUT, collect=True), _seeing(_EACH))),
        _VALUES,
    ),
    Rule(
        "After a parallel, the outputs of all its branches are visible.",
        Workflow(
            (
                Parallel("parallel1", ((Task("task1", output=Const("x")),), (Task("task3", output=Const("y")),))),
                _seeing(_OUTPUT, Ref("output", "task3")),
            )
        ),
        _VALUES,
    ),
    Rule(
        "After a parallel, a variable has the value that one branch wrote, and not another branch's old copy.",
        Workflow(
            (
                Parallel("parallel1", ((Task("task1"),), (Set("set1", "variable1", Const("y")),), (Task("task3"),))),
                _seeing(_VARIABLE),
            ),
            {"variable1": "x"},
        ),
        _VALUES,
    ),
    Rule(
        "An entry's path has (id, index) for each enclosing loop and (id, 0) for each call, outermost first.",
        _NESTED,
        frozenset({"entry-misplaced"}),
    ),
    Rule(
        "An entry's path has (id, 0) for each enclosing call, where the id is that of the call step.",
        Workflow((_CALL,), subworkflows=_SUB),
        frozenset({"entry-misplaced"}),
    ),
    Rule("A total covers each task at its path or below it, once.", _NESTED, _TOTALS),
    Rule("A run pauses at an ask, and lists it.", Workflow((Ask("ask1"),)), frozenset({"never-asked"})),
    Rule(
        "With skipped-result, a loop has no result if its last iteration skipped the task that makes it.",
        Workflow((ForEach("each1", _TWO_ITEMS, (_ONLY_FIRST,), result=_OUTPUT), _seeing(_EACH))),
        _VALUES,
    ),
)

CLASSICS: Final = (
    Case(
        Workflow((Task("task1"), ForEach("each1", _TWO_ITEMS, (Task("task2"), _ASK, Task("task3", (_ITEM, _ANSWER))))))
    ),
    Case(Workflow((ForEach("each1", _TWO_ITEMS, (_ASK, Task("task1", (_INDEX,)))),))),
    Case(Workflow((ForEach("each1", Const([0, "", False]), (_ASK, Task("task1", (_ITEM,)))),)), _COLD),
    Case(
        Workflow(
            (
                Repeat("repeat1", 2, (Task("task1"), _ASK, Ask("ask2")), result=_OUTPUT),
                Task("task2", (Ref("output", "repeat1"),)),
            )
        )
    ),
    Case(Workflow((ForEach("each1", _TWO_ITEMS, (ForEach("each2", _TWO_ITEMS, (_ASK, Task("task1", (_ITEM,)))),)),))),
    Case(Workflow((Parallel("parallel1", ((_ASK,), (Ask("ask2"),))), Task("task1", (_ANSWER, Ref("output", "ask2")))))),
    Case(Workflow((ForEach("each1", _TWO_ITEMS, (_ASK, Task("task1", (_ANSWER,))), concurrent=True),))),
    Case(
        Workflow(
            (ForEach("each1", _TWO_ITEMS, (Call("call1", "sub1", _ITEM),)),),
            subworkflows=(Subworkflow("sub1", (Task("task1"), _ASK, Task("task2", (Ref("input", "sub1"), _ANSWER)))),),
        )
    ),
    Case(Workflow((Repeat("repeat1", 7, (_ASK,)),)), Script({"ask1": (None, 0, "", False, [], {})})),
)
