"""Decides what a message means, and runs the request: a resume of the saved pause, or a new run."""

from collections.abc import Mapping
from typing import Any

from ..errors import AnswerError
from ..frame import Frame, RequestState, ValueScope
from ..host import Ask
from ..program import Program
from ..rows import Entry, RowLog, fold, split
from ..scheduler import begin
from ..variables import initial_variables, present, requested_variables
from .asks import open_asks
from .pending_variables import without_changes
from .snapshot import Level, State


class ChatLayer:
    def pending(self, program: Program, state: State) -> list[Ask]:
        snapshot = state["snapshot"]
        return [] if snapshot is None else open_asks(program, program.main, snapshot)

    def shown_asks(self, asks: list[Ask]) -> list[Ask]:
        return list(asks)

    def detail(self, state: State, record: RowLog) -> list[Entry]:
        return fold(split(record))

    def address_bare(self, asks: list[Ask], text: str) -> Mapping[str, str]:
        return {asks[0].id: text} if asks else {}

    def address_by_id(self, asks: list[Ask], answers: Mapping[str, str]) -> Mapping[str, str]:
        open_ids = {ask.id for ask in asks}
        for ask_id in answers:
            if ask_id not in open_ids:
                raise AnswerError(f"{ask_id!r} is not an open ask: it is unknown or has been answered")
        return answers

    def find_pause(self, state: State) -> Level | None:
        return state["snapshot"]

    def run(self, request: RequestState, state: State, text: str, requested: Mapping[str, Any]) -> Frame:
        """Run one request to its end or its next pause. `state` is left as it was."""
        engine = request.engine
        frame = Frame(request, engine.program.main, ValueScope({}, engine.system_variables))
        snapshot = self.find_pause(state)
        if snapshot is None:
            self.start(frame, state, text, requested)
        else:
            self.resume(frame, state, snapshot, requested)
        return frame

    def start(self, frame: Frame, state: State, text: str, requested: Mapping[str, Any]) -> None:
        frame.scope.variables = initial_variables(frame.workflow, state["variables"], requested)
        frame.given = {"userFiles": [], **requested, "userChatInput": text}
        begin(frame, frame.workflow.entries)

    def resume(self, frame: Frame, state: State, snapshot: Level, requested: Mapping[str, Any]) -> None:
        frame.scope.variables = frame.workflow.unset_variables | state["variables"]
        if requested:
            overrides = requested_variables(frame.workflow, requested)
            frame.scope.variables |= overrides
            snapshot = without_changes(snapshot, overrides)
        levels = frame.request.engine.seams.levels
        levels.restore(frame, snapshot)
        levels.resume(frame)

    def amend(self, program: Program, state: State, requested: Mapping[str, Any]) -> State:
        overrides, snapshot = requested_variables(program.main, requested), state["snapshot"]
        snapshot = snapshot and without_changes(snapshot, overrides)
        return {**state, "variables": state["variables"] | overrides, "snapshot": snapshot}

    def conclude(self, frame: Frame, state: State) -> State:
        """The state that a request leaves behind."""
        request = frame.request
        snapshot = request.engine.seams.levels.save(frame) if frame.paused and not request.halted else None
        return {**state, "serial": request.serial, "variables": present(frame.scope.variables), "snapshot": snapshot}
