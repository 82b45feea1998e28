"""Burr, with no tracker, persister or hook. It has had no telemetry since it moved to Apache."""

from itertools import pairwise
from typing import Any

from burr.core import Application, ApplicationBuilder, Condition, State, action
from burr.core.graph import Graph, GraphBuilder
from pydantic_core import from_json, to_json

from benchmarks.work import BODY_NODES, NODES, STOP, Ended, Work, answer_until, bump, dispatching, resuming


@action(reads=["n"], writes=["n"])
def _node(state: State[Any]) -> State[Any]:
    return state.update(n=bump(state["n"]))


@action(reads=["iterations"], writes=["iterations", "answer"])
def _ask(state: State[Any], answer: str) -> State[Any]:
    return state.update(iterations=state["iterations"] + 1, answer=answer)


def _application(graph: Graph, entrypoint: str, state: State[Any]) -> Application[Any]:
    builder: ApplicationBuilder[Any] = ApplicationBuilder()
    return builder.with_graph(graph).with_entrypoint(entrypoint).with_state(state).build()


def dispatch() -> Work:
    names = [f"node{number}" for number in range(BODY_NODES)]
    unfinished = Condition.lmda(lambda state: state["n"] < NODES, ["n"])
    builder = GraphBuilder().with_actions(**dict.fromkeys(names, _node))
    graph = builder.with_transitions(*pairwise(names), (names[-1], names[0], unfinished)).build()

    def run() -> None:
        application = _application(graph, names[0], State({"n": 0}))
        # `run` and `iterate` work out each transition several times, and `step` once.
        while application.step():
            pass

    return dispatching(run)


class _Conversation:
    def __init__(self) -> None:
        unfinished = Condition.lmda(lambda state: state["answer"] != STOP, ["answer"])
        self._graph = GraphBuilder().with_actions(ask=_ask).with_transitions(("ask", "ask", unfinished)).build()

    def paused_at(self, iteration: int) -> str:
        return answer_until(self, to_json(State({"iterations": 0, "answer": ""}).serialize()).decode(), iteration)

    def cycle(self, saved: str, answer: str) -> str | Ended:
        application = self._holding(State.deserialize(from_json(saved)))
        application.step(inputs={"answer": answer})
        state = application.state
        if application.has_next_action():
            return to_json(state.serialize()).decode()
        return Ended(state["iterations"], state["answer"])

    def _holding(self, state: State[Any]) -> Application[Any]:
        return _application(self._graph, "ask", state)


class _ReusedConversation(_Conversation):
    """Outside the rules, since an `Application` is one run and not a compiled graph. It is shown for comparison."""

    def __init__(self) -> None:
        super().__init__()
        self._application = super()._holding(State())

    def _holding(self, state: State[Any]) -> Application[Any]:
        self._application.update_state(state)
        return self._application


def resume(iteration: int) -> Work:
    return resuming(_Conversation(), iteration)


def resume_reusing(iteration: int) -> Work:
    return resuming(_ReusedConversation(), iteration)
