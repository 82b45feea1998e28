"""LangGraph 1.3.6: ask1 in each1[1] should have been asked, but the run ended without asking."""

from contextlib import suppress

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.types import Command, interrupt


class Failure(Exception):
    pass


@task
def fail1():
    raise Failure("fail1")


@task
def ask(question):
    return interrupt(question)


@entrypoint(checkpointer=InMemorySaver())
def graph(state):
    with suppress(Failure):
        fail1().result()
    for each1_index in range(2):
        ask(["ask1", each1_index]).result()
    return {}


config = {"configurable": {"thread_id": "1"}, "max_concurrency": 1000}
graph.invoke({}, config)
asks = graph.invoke(Command(resume="ask1#1"), config).get("__interrupt__", [])
assert [it.value for it in asks] == [["ask1", 1]], asks
