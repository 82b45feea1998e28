"""Fixed cases: a few that never pause, to try an adapter, and the classics that every campaign starts with."""

from typing import Final

from loopcheck_strategies.actions import move
from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.workflow import (
    Ask,
    Call,
    Const,
    ForEach,
    Parallel,
    Ref,
    Repeat,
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
