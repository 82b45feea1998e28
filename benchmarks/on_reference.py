"""The reference engine as users get it: its own clock, and a row with points and time for every node."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Final

from pydantic_core import to_json

from benchmarks import workflows
from benchmarks.shapes import JOIN_ITERATIONS, SHAPES, State
from benchmarks.work import AGAIN, BODY_NODES, NODES, Ended, Work, bump, dispatching, resuming
from benchmarks.workflows import Json
from loopcheck_engine import Chat, Engine, Entry, Limits, Node, Turn, load

_LIMITS: Final = Limits(iterations=1_000_000, node_runs=1_000_000)
_SURROUNDED_ITERATIONS: Final = 4_000
# The engine compiles what runs often. This many passes of a loop are made before any is timed.
_WARM_PASSES: Final = 600
_WORKFLOWS: Final = {
    "loop": workflows.loop,
    "branches": workflows.branches,
    "nested loops": workflows.nested,
    "wide join": workflows.wide_join,
    "templates": workflows.templates,
    "variable updates": workflows.updates,
}


def _bump(node: Node, inputs: Json) -> tuple[Json, float]:
    return {"n": bump(inputs.get("n", 0))}, 1


def _engine(workflow: Json) -> Engine:
    return Engine(load(json.dumps(workflow)), kinds={"bump": _bump}, limits=_LIMITS)


def _counted(turn: Turn) -> list[Entry]:
    """The rows of the nodes that a peer has too. Tests, loops and hand-overs take time, but are not counted."""
    return [row for row in turn.rows if row.kind in ("bump", "textEditor") or row.node.startswith("node")]


def _final_state(turn: Turn) -> State:
    state = turn.variables
    for row in _counted(turn):
        state |= {row.node: row.fields["textOutput"]} if row.kind == "textEditor" else row.fields
    return state


def _dispatch(engine: Engine, sees: Sequence[int], nodes: int, runs: int, ends: State) -> Work:
    """The checks are made on the last of `runs` runs, so on the code that is timed."""
    for _ in range(runs):
        turn = engine.chat().send()
    assert turn.error is None, turn.error
    assert sum(row.seconds >= 0 for row in _counted(turn)) == nodes, "rows are missing"
    assert turn.points == len(sees) and turn.seconds > 0, "points or time were not recorded"
    assert ends.items() <= _final_state(turn).items(), "the result is wrong"
    return dispatching(lambda: engine.chat().send(), sees, nodes)


def dispatch(name: str) -> Work:
    shape = SHAPES[name]
    return _dispatch(_engine(_WORKFLOWS[name]()), shape.sees, NODES, _WARM_PASSES // JOIN_ITERATIONS, shape.ends)


def loop_run() -> Work:
    return _dispatch(_engine(workflows.loop_run()), range(NODES), NODES, _WARM_PASSES // JOIN_ITERATIONS, {"n": NODES})


def uncompiled() -> Work:
    """The loop as it runs just after loading."""
    engine = _engine(workflows.loop())
    work, nodes = _dispatch(engine, range(NODES), NODES, 1, {"n": NODES}), list(engine.program.nodes())

    def run() -> None:
        for node in nodes:
            node.visits = 0
        work.run()

    return Work(run, NODES)


def straight(iterations: int) -> Work:
    nodes = iterations * BODY_NODES
    return _dispatch(_engine(workflows.straight(iterations)), range(nodes), nodes, _WARM_PASSES // iterations + 1, {})


def surrounded(nodes: int) -> Work:
    sees = [*range(nodes), *range(_SURROUNDED_ITERATIONS * BODY_NODES)]
    return _dispatch(_engine(workflows.surrounded(nodes, _SURROUNDED_ITERATIONS)), sees, len(sees), 1, {})


def _form(answer: str) -> str:
    return to_json({"answer": answer}).decode()


def _chat_at(engine: Engine, iteration: int) -> Chat:
    chat = engine.chat()
    chat.send()
    for _ in range(iteration - 1):
        chat.send(_form(AGAIN))
    return chat


class _Conversation:
    def __init__(self, workflow: Json, save: Callable[[Chat], str] = Chat.save_state) -> None:
        self._engine = _engine(workflow)
        self._save = save
        self.log: deque[str] | None = None
        """Stands for a table that each turn's rows are appended to. It keeps only the latest, to save memory."""

    def paused_at(self, iteration: int) -> str:
        return self._save(_chat_at(self._engine, iteration))

    def cycle(self, saved: str, answer: str) -> str | Ended:
        chat = self._engine.restore(saved)
        turn = chat.send(_form(answer))
        if self.log is not None:
            self.log.append(turn.save_rows())
        if turn.pending:
            return self._save(chat)
        return Ended(turn.variables["n"], turn.rows[0].fields["answer"])


def resume(iteration: int) -> Work:
    return resuming(_Conversation(workflows.asking_again()), iteration)


def resume_with_rows(iteration: int) -> Work:
    conversation = _Conversation(workflows.asking_again())
    conversation.log = deque(maxlen=1)
    work = resuming(conversation, iteration)
    work.run()
    work.facts["bytes"] += len(conversation.log[0].encode())
    return work


def resume_whole_chat(iteration: int) -> Work:
    return resuming(_Conversation(workflows.asking_again(), Chat.save), iteration)


def resume_in_loop_run(iteration: int) -> Work:
    return resuming(_Conversation(workflows.asking()), iteration)


def resume_at_depth(depth: int) -> Work:
    return resuming(_Conversation(workflows.asking(depth)), 1)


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
