"""Burr, with no tracker, persister or hook. It has had no telemetry since it moved to Apache."""

from collections.abc import Iterator
from typing import Any

from burr.core import Application, ApplicationBuilder, Condition, State, action
from burr.core.graph import Graph, GraphBuilder
from pydantic_core import from_json, to_json

from benchmarks.shapes import END, SHAPES, Step, updates_of
from benchmarks.work import STOP, Ended, Work, answer_until, resuming


def _action(step: Step) -> Any:
    updates, is_text = updates_of(step), step.does.startswith("text")
    writes = [step.writes, "n"] if step.does == "text and add" else [step.writes]

    @action(reads=["n", "who"] if is_text else [step.reads], writes=writes)
    def run(state: State[Any]) -> State[Any]:
        return state.update(**updates(state))

    return run


def _transitions(step: Step) -> Iterator[Any]:
    """A run ends where none applies."""
    for target in step.then:
        if target == END:
            return
        yield (step.name, target) if target == step.then[-1] else (step.name, target, _leads_to(step, target))


def _leads_to(step: Step, target: str) -> Condition:
    choose = step.choose
    assert choose is not None
    return Condition.lmda(lambda state: choose(state["n"]) == target, ["n"])


@action(reads=["iterations"], writes=["iterations", "answer"])
def _ask(state: State[Any], answer: str) -> State[Any]:
    return state.update(iterations=state["iterations"] + 1, answer=answer)


def _application(graph: Graph, entrypoint: str, state: State[Any]) -> Application[Any]:
    builder: ApplicationBuilder[Any] = ApplicationBuilder()
    return builder.with_graph(graph).with_entrypoint(entrypoint).with_state(state).build()


def dispatch(name: str) -> Work:
    shape = SHAPES[name]
    builder = GraphBuilder().with_actions(**{step.name: _action(step) for step in shape.steps})
    graph = builder.with_transitions(*[each for step in shape.steps for each in _transitions(step)]).build()

    def run() -> Any:
        application = _application(graph, shape.steps[0].name, State(shape.first_state))
        # `run` and `iterate` work out each transition several times, and `step` once.
        while application.step():
            pass
        return application.state

    return shape.checked(run)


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
