"""LangGraph 1.2.15: The run should have gone on, but task1, which had finished, ran again (it should run once in
all).
"""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.types import Command, interrupt

ran = []


def work(step):
    ran.append(step)
    return "done"


@task
def task1():
    return work("task1")


@entrypoint(checkpointer=InMemorySaver())
def graph(state):
    task1().result()
    interrupt("ask1")
    return {}


config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config | graph.get_state(config).config)
assert ran == ["task1"], ran
