"""Cases with agents, for every adapter that has them."""

from loopcheck_strategies.actions import move
from loopcheck_strategies.workflow import Agent, Ask, ModelTurn, Task, ToolCall
from shorthand import case_of, each, out


def busy_agent(*decisions, **options):
    """In each pass of a loop, tools work, ask twice and wait for approval. One pass for each decision."""
    approval = Ask("ask3", tuple(dict.fromkeys(("approve", *decisions))))
    first = (
        ToolCall((Task("task2"),)),
        ToolCall((Ask("ask1"), Ask("ask2"), Task("task3", (out("ask1"), out("ask2"))))),
        ToolCall((Ask("ask6"), Task("task4", (out("ask3"), out("ask6")))), (approval,)),
    )
    turns = (
        ModelTurn((Task("task1"),), first),
        ModelTurn((Task("task5", (out("ask3"),)),), (ToolCall((Ask("ask4"),)), ToolCall((Ask("ask5"),)))),
        ModelTurn((Task("task6", tuple(map(out, ("task2", "ask1", "ask2", "task3", "ask4", "ask5")))),)),
    )
    items = [f"item{number}" for number in range(len(decisions))]
    loop = each(items, Agent("agent1", turns))
    return case_of(
        loop,
        answers={"ask1": (0, False), "ask4": (None, ""), "ask5": ({}, False), "ask3": decisions},
        moves=(move(), move(pick=1, cold=True)),
        options=options,
    )
