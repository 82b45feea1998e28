"""An engine: a program with everything injected into it. It holds no state of any chat."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .chat import Chat
from .host import Ask, Limits, NodeKind, StandInSource
from .pausing.record import read_piece
from .pausing.storage import new_state
from .program import Node, Program
from .seams import CORRECT, Seams

DEFAULT_LIMITS = Limits()


class Engine:
    def __init__(
        self,
        program: Program,
        *,
        kinds: Mapping[str, NodeKind] | None = None,
        stand_in: StandInSource | None = None,
        answer_now: Callable[[Ask], str | None] | None = None,
        clock: Callable[[], float] = time.perf_counter,
        limits: Limits = DEFAULT_LIMITS,
        system_variables: Mapping[str, Any] | None = None,
        seams: Seams = CORRECT,
    ) -> None:
        self.program = program
        self.kinds = dict(kinds or ())
        self.stand_in = stand_in
        self.answer_now = answer_now
        self.clock = clock
        self.limits = limits
        self.system_variables = dict(system_variables or ())
        self.seams = seams

    def chat(self) -> Chat:
        return Chat(self, new_state(self.program), [])

    def restore(self, saved: str | bytes, rows: Iterable[str | bytes] = ()) -> Chat:
        """Go on with a chat from the text of `Chat.save` or `Chat.save_state`. Raises `SnapshotError`.

        `rows` are texts of `Turn.save_rows`, oldest first. Only `Chat.detail` and `Chat.save` need them.
        """
        state, known = self.seams.storage.decode(self.program, saved)
        for text in rows:
            known += read_piece(text)
        return Chat(self, state, known)

    def stand_ins(self) -> list[Node]:
        """The nodes that need a service which this engine has no kind for."""
        return [node for node in self.program.nodes() if node.is_service and node.kind not in self.kinds]
