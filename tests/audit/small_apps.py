"""Small LangGraph apps. Each defective one has a twin that is right, which `fixed=True` gives."""

import asyncio
import operator
import random
import time
import uuid
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.tools import tool
from langgraph.channels import UntrackedValue
from langgraph.config import get_store
from langgraph.func import entrypoint, task
from langgraph.graph import START, StateGraph
from langgraph.types import Send, interrupt
from pydantic import BaseModel


class State(TypedDict, total=False):
    value: Any
    log: Annotated[list, operator.add]


def chain(*nodes, state=State, **options):
    named = [
        (getattr(node, "__name__", "<").replace("<lambda>", "<").replace("<", f"node{number}"), node)
        for number, node in enumerate(nodes)
    ]
    return StateGraph(state).add_sequence(named).add_edge(START, named[0][0]).compile(**options)


def ask(state):
    return {"log": [interrupt("Go on?")]}


def send(text):
    return text


@tool
def book(room: str) -> str:
    """Books a room."""
    return room


def effect_before(fixed):
    def confirm(state):
        if not fixed:
            send("early")
        return {"log": [send(interrupt("Send?"))]}

    return chain(confirm)


def effect_between(fixed):
    booking = task(lambda room: book.invoke({"room": room}), name="booking")

    @entrypoint()
    def flow(_):
        room = interrupt("Which room?")
        booked = booking(room).result() if fixed else book.invoke({"room": room})
        return [booked, interrupt("Anything else?")]

    return flow


def model_in_async_subgraph(fixed):
    model = GenericFakeChatModel(messages=iter(["first", "second", "third"]))

    async def draft(state):
        return {"value": (await model.ainvoke("Write")).content}

    async def both(state):
        return await draft(state) | ask(state)

    return chain(chain(draft, ask) if fixed else chain(both), lambda state: {"log": [model.invoke("Sum up").content]})


def store_write(fixed):
    def remember(state):
        get_store().put(("notes",), "draft" if fixed else str(uuid.uuid4()), {"text": "hello"})
        return ask(state)

    return chain(remember)


def changed_by_saving(fixed):
    return chain(
        lambda state: {"value": [1, 2] if fixed else (1, 2)}, ask, lambda state: {"log": [str(state["value"])]}
    )


def in_a_global(fixed):
    def remember(state):
        CART["item"] = "book"
        return {"value": "book"}

    return chain(remember, ask, lambda state: {"log": [state["value"] if fixed else CART.get("item")]})


CART = {}


def in_place(fixed):
    def add(state):
        if fixed:
            return {"value": [*state["value"], "added"]}
        state["value"].append("added")
        return {}

    return chain(lambda state: {"value": []}, add, ask)


def swallowed(fixed):
    caught = ValueError if fixed else Exception

    def careful(state):
        try:
            return ask(state)
        except caught:
            return {"log": ["failed"]}

    return chain(careful)


def swallowed_around_a_subgraph(fixed):
    inner, caught = chain(ask), ValueError if fixed else Exception

    def careful(state):
        with suppress(caught):
            return inner.invoke({})

    return chain(careful, ask)


def reordered(fixed):
    order = ["name", "age"]

    def interview(state):
        if not fixed:
            order.reverse()
        return {"value": {key: interrupt(key) for key in order}}

    return chain(interview)


def new_id_in_question(fixed):
    def approve(state):
        order = state["value"] if fixed else str(uuid.uuid4())
        return {"log": [interrupt({"order": order, "at": time.time()}), order]}

    return chain(lambda state: {"value": str(uuid.uuid4())}, approve)


def untracked(fixed):
    class Counting(State, total=False):
        calls: int if fixed else Annotated[int, UntrackedValue]

    return chain(lambda _: {"calls": 1}, ask, lambda state: {"log": [state.get("calls", 0)]}, state=Counting)


def parallel_asks():
    async def rate(item):
        await asyncio.sleep(random.random() / 200)
        return {"log": [[item, send(interrupt("Rate it"))]]}

    graph = StateGraph(State).add_node(rate)
    return graph.add_conditional_edges(START, lambda _: [Send("rate", item) for item in "abc"]).compile()


def parallel_tasks():
    rate = task(lambda item: [item, interrupt(item)], name="rate")
    return entrypoint()(lambda _: [future.result() for future in [rate(item) for item in "ab"]])


class Ticket(BaseModel):
    made: dict = {}
    answer: str = ""


def ids_and_clocks():
    def stamp(state):
        return {"made": {str(uuid.uuid4()): datetime.now(), "text": f"#{uuid.uuid4().hex[:8]} at {time.time()}"}}

    return chain(stamp, lambda state: {"answer": send(interrupt(state.made))}, state=Ticket)


def breakpoints():
    return chain(lambda _: {"value": 1}, lambda state: {"log": [send(state["value"])]}, interrupt_before=["node1"])


def asking_tool():
    @tool
    def confirm(text: str) -> str:
        """Asks."""
        return interrupt(text)

    return chain(chain(lambda _: {"log": [confirm.invoke({"text": "Sure?"})]}, ask))
