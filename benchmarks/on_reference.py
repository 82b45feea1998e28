"""The reference engine as users get it: its own clock, and a row with points and time for every node."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Final

from pydantic_core import to_json

from benchmarks import workflows
from benchmarks.work import AGAIN, BODY_NODES, ITERATIONS, NODES, Ended, Work, bump, dispatching, resuming
from benchmarks.workflows import JOIN_ITERATIONS, JOIN_WIDTH, Json
from loopcheck_engine import Chat, Engine, Entry, Limits, Node, Turn, load

_LIMITS: Final = Limits(iterations=1_000_000, node_runs=1_000_000)
_BOOKKEEPING: Final = {"workflowStart", "loopRun", "loopRunStart"}
_SURROUNDED_ITERATIONS: Final = 4_000


def _bump(node: Node, inputs: Json) -> tuple[Json, float]:
    return {"n": bump(inputs["n"])}, 1


def _engine(workflow: Json) -> Engine:
    return Engine(load(json.dumps(workflow)), kinds={"bump": _bump}, limits=_LIMITS)


def _dispatch(
    workflow: Json, sees: Iterable[int], nodes: int = NODES, holds: Callable[[Turn], bool] = lambda turn: True
) -> Work:
    """Loops and their start nodes take time, but are not counted as nodes: the peers have none."""
    engine, values = _engine(workflow), list(sees)
    turn = engine.chat().send()
    assert turn.error is None, turn.error
    assert sum(row.kind not in _BOOKKEEPING and row.seconds >= 0 for row in turn.rows) == nodes, "rows are missing"
    assert turn.points == len(values) and turn.seconds > 0, "points or time were not recorded"
    assert holds(turn), "the result is wrong"
    return dispatching(lambda: engine.chat().send(), values, nodes)


def straight(iterations: int = ITERATIONS) -> Work:
    nodes = iterations * BODY_NODES
    return _dispatch(workflows.straight(iterations), range(nodes), nodes)


def surrounded(nodes: int) -> Work:
    sees = [*range(nodes), *range(_SURROUNDED_ITERATIONS * BODY_NODES)]
    return _dispatch(workflows.surrounded(nodes, _SURROUNDED_ITERATIONS), sees, len(sees))


def branches() -> Work:
    def half_go_high(turn: Turn) -> bool:
        return sum(row.node == "high0" for row in turn.rows) == ITERATIONS // 2

    sees = (item + step for item in range(ITERATIONS) for step in (0, 1, 2, 1))
    return _dispatch(workflows.branches(), sees, holds=half_go_high)


def nested() -> Work:
    return _dispatch(workflows.nested(), [*range(NODES // 10)] * 10)


def wide_join() -> Work:
    sees = (item + step for item in range(JOIN_ITERATIONS) for step in (0, *[1] * JOIN_WIDTH, 2))
    return _dispatch(workflows.wide_join(), sees)


def templates() -> Work:
    def all_expanded(turn: Turn) -> bool:
        texts = [text for row in turn.rows if row.kind == "textEditor" for text in row.fields.values()]
        return texts == [f"Item {number // BODY_NODES} has 0." for number in range(NODES)]

    return _dispatch(workflows.templates(), (), holds=all_expanded)


def updates() -> Work:
    return _dispatch(workflows.updates(), (), holds=lambda turn: turn.variables["n"] == NODES)


def _form(answer: str) -> str:
    return to_json({"answer": answer}).decode()


def _chat_at(engine: Engine, iteration: int) -> Chat:
    chat = engine.chat()
    chat.send()
    for _ in range(iteration - 1):
        chat.send(_form(AGAIN))
    return chat


class _Conversation:
    def __init__(self, depth: int, save: Callable[[Chat], str]) -> None:
        self._engine = _engine(workflows.asking(depth))
        self._save = save

    def paused_at(self, iteration: int) -> str:
        return self._save(_chat_at(self._engine, iteration))

    def cycle(self, saved: str, answer: str) -> str | Ended:
        chat = self._engine.restore(saved)
        turn = chat.send(_form(answer))
        if turn.pending:
            return self._save(chat)
        iterations, last_answer = turn.replies[0].split()
        return Ended(int(iterations), last_answer)


def resume(iteration: int) -> Work:
    return resuming(_Conversation(1, Chat.save_state), iteration)


def resume_with_rows(iteration: int) -> Work:
    return resuming(_Conversation(1, Chat.save), iteration)


def resume_at_depth(depth: int) -> Work:
    return resuming(_Conversation(depth, Chat.save_state), 1)


def _flat(entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        yield from _flat(entry.children)


def fold(iterations: int) -> Work:
    """Every iteration has paused, so its rows must be merged."""
    chat = _chat_at(_engine(workflows.asking()), iterations + 1)
    entries = list(_flat(chat.detail()))
    assert sum(entry.node == "ask" for entry in entries) == iterations, "the tree is incomplete"
    return Work(chat.detail, iterations)


def loading(nodes: int) -> Work:
    """From the text of a file."""
    text = json.dumps(workflows.surrounded(nodes, 1))
    return Work(lambda: load(text), len(list(load(text).nodes())))
