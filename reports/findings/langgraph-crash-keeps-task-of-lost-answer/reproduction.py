"""LangGraph 1.3.6: task1 should have run, but the run ended without it."""

from math import inf

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.types import Command, interrupt


class Struck(Exception):
    pass


countdown = {}


def reach(point):
    # Once one count has run out, every point that is counted raises.
    if point in countdown:
        countdown[point] -= 1
        if min(countdown.values()) <= 0:
            raise Struck(point)


class MortalSaver(InMemorySaver):
    def put(self, *arguments):
        reach("write")
        return super().put(*arguments)

    def put_writes(self, *arguments):
        reach("write")
        return super().put_writes(*arguments)


seen = []


def work(step):
    reach("task")
    if step == "task1":
        seen.append([])
    return "done"


saver = MortalSaver()


def build(saver):
    @task
    def task1():
        return work("task1")

    @entrypoint(checkpointer=saver)
    def graph(state):
        interrupt("ask1")
        task1().result()
        return {}

    return graph


config = {"configurable": {"thread_id": "1"}}
graph = build(saver)
asks = graph.invoke({}, config, durability="sync")["__interrupt__"]
answer = Command(resume={asks[0].id: "ask1#1"})
countdown.update(write=2, task=inf)
try:
    graph.invoke(answer, config, durability="sync")
except Struck:
    countdown.clear()
    graph = build(saver)  # A restart: only the checkpoints are left.
    recovered = graph.invoke(None, config, durability="sync").get("__interrupt__", [])
    if "ask1" in [it.value for it in recovered]:
        graph.invoke(answer, config, durability="sync")
countdown.clear()
assert 2 <= len(seen) <= 2, seen
assert all(it in [[]] for it in seen), seen
assert all(it in seen for it in [[]]), seen
