"""A conversation with a workflow, and what one turn of it gives."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from .errors import AnswerError
from .frame import EngineView, RequestState
from .host import Ask
from .pausing.pending_variables import uncommitted
from .pausing.record import Record, SavedRows, encode_rows
from .pausing.snapshot import State
from .program import Json
from .rows import Entry, RowLog, read_row, split
from .seams import Seams
from .values import stringify
from .variables import present


class ChatEngine(EngineView, Protocol):
    """What a chat needs of `Engine`, which makes chats."""

    @property
    def seams(self) -> Seams: ...


def _visible_variables(state: State) -> Json:
    snapshot = state["snapshot"]
    return present(state["variables"] | (uncommitted(snapshot) if snapshot else {}))


@dataclass(slots=True)
class Turn:
    """One request. Its points and seconds are its own, not running totals."""

    input: str
    replies: list[str]
    pending: list[Ask]
    error: str | None
    points: float
    seconds: float
    _record: RowLog = field(repr=False)
    _state: State = field(repr=False)

    @property
    def text(self) -> str:
        """The replies as FastGPT merges them into one message."""
        return "".join("\n" + reply for reply in self.replies)

    @property
    def variables(self) -> Json:
        return _visible_variables(self._state)

    @property
    def rows(self) -> list[Entry]:
        """The flat rows that this request appended, children before their parents."""
        return [read_row(row) for row in split(self._record)]

    def save_rows(self) -> str:
        """This request's rows as one line of JSON, to append to a log. `Engine.restore` takes such lines."""
        return encode_rows(self._record).decode()

    def to_trace(self) -> Json:
        """Variables are as JavaScript writes them, so NaN is null."""
        return {
            "input": self.input,
            "replies": self.replies,
            "text": self.text,
            "pause": self.pending[0].to_trace() if self.pending else None,
            "variables": json.loads(stringify(self.variables)),
            "error": self.error,
        }


class Chat:
    """Made by `Engine.chat` or `Engine.restore`. A request that raises leaves the chat as it was."""

    def __init__(self, engine: ChatEngine, state: State, rows: SavedRows) -> None:
        self.engine = engine
        self._state = state
        self._record = Record(rows)
        self.before_commit: Callable[[], None] | None = None
        """Called when a request has run and is about to count. If it raises, the chat stays as it was."""
        self._pending = engine.seams.chat.pending(engine.program, state)

    @property
    def pending(self) -> list[Ask]:
        return self.engine.seams.chat.shown_asks(self._pending)

    @property
    def variables(self) -> Json:
        """The variables, with the writes of paused iterations, which a later failure may still take back."""
        return _visible_variables(self._state)

    def send(self, text: str = "", variables: Mapping[str, Any] | None = None) -> Turn:
        """Answer the first pending ask or, if there is none, start a new run."""
        _check_text(text)
        return self._request(text, self.engine.seams.chat.address_bare(self._pending, text), variables)

    def answer(self, answers: Mapping[str, str], variables: Mapping[str, Any] | None = None) -> Turn:
        """Answer asks by id, in one request. If any id is not open, raise `AnswerError` and take none."""
        if not answers:
            raise AnswerError("there is no answer in the batch")
        for text in answers.values():
            _check_text(text)
        addressed = self.engine.seams.chat.address_by_id(self._pending, answers)
        return self._request("\n".join(answers.values()), addressed, variables)

    def amend(self, variables: Mapping[str, Any]) -> None:
        """Set variables between two requests. Nothing runs."""
        self._state = self.engine.seams.chat.amend(self.engine.program, self._state, variables)

    def detail(self) -> list[Entry]:
        """The folded tree of every run in this chat."""
        return self.engine.seams.chat.detail(self._state, self._record.read())

    def detail_trace(self) -> list[Json]:
        return [entry.to_trace() for entry in self.detail()]

    def save(self) -> str:
        """The whole chat as JSON: snapshot, variables and rows."""
        return self.engine.seams.storage.encode(self._state, self._record.saved())

    def save_state(self) -> str:
        """Only what a resume needs. A chat restored from it has a record that starts there."""
        return self.engine.seams.storage.encode(self._state, None)

    def _request(self, text: str, answers: Mapping[str, str], variables: Mapping[str, Any] | None) -> Turn:
        engine, layer = self.engine, self.engine.seams.chat
        request = RequestState(engine, self._state["serial"], answers)
        started = engine.clock()
        frame = layer.run(request, self._state, text, variables or {})
        state = layer.conclude(frame, self._state)
        if self.before_commit:
            self.before_commit()
        self._state, self._pending = state, layer.pending(engine.program, state)
        self._record.cells += request.record
        seconds = engine.clock() - started
        return Turn(
            text, request.replies, list(self._pending), request.error, frame.points, seconds, request.record, state
        )


def _check_text(text: object) -> None:
    if not isinstance(text, str):
        raise AnswerError(f"a message must be text (for a form, JSON text), not {type(text).__name__}")
