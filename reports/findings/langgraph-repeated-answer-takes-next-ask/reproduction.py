"""LangGraph 1.3.6: a repeated answer is taken for the node's next ask, unless resumes are strict."""

from contextlib import suppress

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import UnknownInterruptError
from langgraph.func import entrypoint
from langgraph.types import Command, interrupt


@entrypoint(checkpointer=InMemorySaver())
def graph(state):
    return [interrupt("ask1"), interrupt("ask2")]


config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
answer = Command(resume={asks[0].id: "yes"})
graph.invoke(answer, config)
with suppress(UnknownInterruptError):  # Strict mode refuses the repeat, and ask2 stays open.
    graph.invoke(answer, config | {"__pregel_strict_resume": True})
assert [it.value for it in graph.get_state(config).interrupts] == ["ask2"]
assert graph.invoke(answer, config) == ["yes", "yes"]
