"""LangGraph 1.3.6: The run should have gone on, but ask1, which had finished, was raised again (it should run once
in all).
"""

import json
import threading
from typing import TypedDict

from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt


def calling(*calls):
    return AIMessage("", tool_calls=[{"id": id_, "name": name, "args": args} for id_, name, args in calls])


def one_by_one(order):
    # Fixes the timing: each tool call starts when the one before it has ended.
    ended = {call: threading.Event() for call in order}

    def wrap(request, run):
        call = request.tool_call["id"]
        for earlier in order[: order.index(call)]:
            ended[earlier].wait(10)  # ToolNode cancels calls that have not begun.
        try:
            return run(request)
        finally:
            ended[call].set()

    return wrap


class State(TypedDict):
    pass


visits = []


def runs_again(node):
    visits.append(node)
    return visits.count(node) > 1


@tool
def scripted1_tool(steps: list):
    """A scripted tool."""
    outputs = [interrupt(steps[0])]
    return json.dumps(outputs)


def agent1_model(messages):
    if sum(it.type == "ai" for it in messages) == 0:
        return calling(("ask1", "scripted1_tool", {"steps": ["ask1"]}), ("ask2", "scripted1_tool", {"steps": ["ask2"]}))
    return AIMessage("Done.")


def agent1_tools(state):
    order = [call["id"] for call in state["messages"][-1].tool_calls]
    if runs_again(get_config()["configurable"]["checkpoint_ns"]):
        order.reverse()
    return ToolNode([scripted1_tool], wrap_tool_call=one_by_one(order)).invoke(state)


builder = StateGraph(MessagesState)
builder.add_node("model", lambda state: {"messages": [agent1_model(state["messages"])]})
builder.add_edge(START, "model")
builder.add_node("tools", agent1_tools).add_edge("tools", "model")
builder.add_conditional_edges("model", tools_condition)
agent1_graph = builder.compile()


def agent1(state):
    agent1_graph.invoke({"messages": ["Go."]})
    return {}


builder = StateGraph(State)
builder.add_node("agent1", agent1)
builder.add_edge(START, "agent1")
graph = builder.compile(checkpointer=InMemorySaver())

config = {"configurable": {"thread_id": "1"}}
asks = graph.invoke({}, config)["__interrupt__"]
result = graph.invoke(Command(resume={asks[0].id: "ask1#1"}), config) or {}
asks = result.get("__interrupt__", [])
assert [it.value for it in asks] == ["ask2"], asks
