"""Pays the refunds that a person approves. It has a bug that shows only when the run really pauses."""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict):
    orders: list[str]
    refunded: list[str]


def pay(order: str) -> str:
    print(f"Refunding {order}")
    return order


def review(state: State) -> dict[str, list[str]]:
    refunded = []
    for order in state["orders"]:
        if interrupt(f"Refund {order}?") == "yes":
            refunded.append(pay(order))
    return {"refunded": refunded}


graph = StateGraph(State).add_node(review).add_edge(START, "review").compile()
