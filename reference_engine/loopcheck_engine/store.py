"""Chats as a server keeps them: a request survives its process and a step that raises, and requests take turns."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from threading import Lock

from .chat import Chat, Turn
from .engine import Engine
from .errors import AnswerError, NodeError
from .host import NodeKind
from .pausing.durability import Journal, Result
from .program import Json, Node


@dataclass(slots=True)
class StoredChat:
    """`chat` and `journal` are what is stored. A chat may still be the text of `Chat.save`."""

    chat: Chat | str
    journal: Journal | None = None
    last_answers: Mapping[str, str] = field(default_factory=dict)
    under_way: list[str] = field(default_factory=list)
    turnstile: Lock = field(default_factory=Lock)


@dataclass(slots=True)
class _Replay:
    journal: Journal
    position: int = 0


class ChatStore:
    """Takes over an engine's node kinds and clock. It serves one chat at a time.

    `write` is called before each write to storage, and may raise. `wait` is called before a request waits its turn.
    """

    def __init__(
        self, engine: Engine, write: Callable[[], None] = lambda: None, wait: Callable[[], None] = lambda: None
    ) -> None:
        self._engine = engine
        self._write = write
        self._wait = wait
        self._rules = engine.seams.durability
        self._replay: _Replay | None = None
        self._replayed_seconds = 0.0
        self._clock = clock = engine.clock
        engine.clock = lambda: clock() + self._replayed_seconds
        engine.kinds = {name: partial(self._run_node, kind) for name, kind in engine.kinds.items()}

    def chat(self, stored: StoredChat) -> Chat:
        if isinstance(stored.chat, str):
            stored.chat = self._engine.restore(stored.chat)
        return stored.chat

    def answer(self, stored: StoredChat, answers: Mapping[str, str]) -> Turn:
        """Answers by ask id, or a bare one under the empty text. If a step raises, `finish` goes on from it."""
        takes_turn = self._rules.admit(answers, stored.under_way)
        if takes_turn and stored.turnstile.locked():
            self._wait()
        with stored.turnstile if takes_turn else nullcontext():
            if stored.journal and not stored.under_way:
                raise AnswerError("an earlier request has to be finished first")
            self._write()
            journal = stored.journal = Journal(dict(answers))
            return self._run(stored, journal)

    def finish(self, stored: StoredChat) -> Turn | None:
        """Complete the request that a dead process or a failed step left behind, if there is one."""
        with stored.turnstile:
            if stored.journal is None:
                return None
            return self._run(stored, self._rules.to_finish(stored.journal, self.chat(stored).pending))

    def answer_from(self, stored: StoredChat, saved: str, answers: Mapping[str, str], *, fork: bool) -> Turn:
        """Answer the text of an earlier `Chat.save`. Unless the chat is to `fork` there, it must still be current."""
        old, latest = self._engine.restore(saved), self.chat(stored)
        if fork:
            answers = self._rules.fork_answers(answers, stored.last_answers)
            if variables := self._rules.fork_variables(old.variables, latest.variables):
                old.amend(variables)
        else:
            self._rules.check_current(old.pending, latest.pending)
        self._write()
        stored.chat, stored.journal = old, None
        return self.answer(stored, answers)

    def amend(self, stored: StoredChat, variables: Json) -> None:
        with stored.turnstile:
            self._write()
            self.chat(stored).amend(variables)

    def _run(self, stored: StoredChat, journal: Journal) -> Turn:
        chat, answers = self.chat(stored), journal.answers
        outer = self._replay, stored.under_way
        self._replay, stored.under_way, chat.before_commit = _Replay(journal), list(answers), self._write
        try:
            turn = chat.send(answers[""]) if "" in answers else chat.answer(answers)
        except AnswerError:
            stored.journal = None
            raise
        finally:
            self._replay, stored.under_way = outer
        self._rules.after_commit(self._write)
        stored.journal, stored.last_answers = None, answers
        return turn

    def _run_node(self, kind: NodeKind, node: Node, inputs: Json) -> tuple[Json, float]:
        replay = self._replay
        if replay is None:
            return kind(node, inputs)
        result = self._rules.replayed(replay.journal, replay.position)
        replay.position += 1
        if result:
            self._replayed_seconds += result.seconds
        else:
            result = self._call(kind, node, inputs, replay.journal)
            self._write()
            replay.journal.results.append(result)
        if result.error is not None:
            raise NodeError(result.error, result.points)
        return result.outputs, result.points

    def _call(self, kind: NodeKind, node: Node, inputs: Json, journal: Journal) -> Result:
        started = self._clock()
        try:
            outputs, points = kind(node, inputs)
        except NodeError as error:
            return Result({}, error.points, self._clock() - started, error.message)
        except Exception:
            self._rules.step_raised(journal)
            raise
        return Result(outputs, points, self._clock() - started)
