"""Faults that show only when a chat is restored from saved text."""

from typing import Any

from .. import jsontext
from ..frame import Frame
from ..pausing.chat_layer import ChatLayer
from ..pausing.record import SavedRows
from ..pausing.snapshot import Level, State
from ..pausing.storage import Storage
from ..program import Program
from .registry import fault
from .tools import bodies, levels, loose


class _Restoring(Storage):
    """Gives the faults below one hook. The state is freshly parsed, so they may change it in place."""

    def decode(self, program: Program, text: str | bytes) -> tuple[State, SavedRows]:
        state, rows = super().decode(program, text)
        self.damage(state, rows)
        return state, rows

    def damage(self, state: State, rows: SavedRows) -> None:
        pass


class _PauseOnlyInMemory(ChatLayer):
    def find_pause(self, state: State) -> Level | None:
        return None if "restored" in loose(state) else super().find_pause(state)

    def conclude(self, frame: Frame, state: State) -> State:
        concluded = super().conclude(frame, state)
        loose(concluded).pop("restored", None)
        return concluded


@fault("cold-resume-restarts", "no-restart", "whole-run-restart", _PauseOnlyInMemory)
class ColdResumeRestarts(_Restoring):
    """Only the engine that paused knows that the run is paused; in another, the answer starts a new run."""

    def damage(self, state: State, rows: SavedRows) -> None:
        super().damage(state, rows)
        loose(state)["restored"] = True


@fault("cold-cursor-reset", "no-restart", "loop-cursor-reset")
class ColdCursorReset(_Restoring):
    """A restored loop takes its paused iteration for the first, so finished ones run again."""

    def damage(self, state: State, rows: SavedRows) -> None:
        super().damage(state, rows)
        for pause, body in bodies(state["snapshot"]):
            if pause["type"] == "loopRunInteractive":
                body["iteration"] = 1


@fault("cold-join-arrivals-lost", "right-ending", "join-state-lost")
class ColdJoinArrivalsLost(_Restoring):
    """The branches that have reached a join are not restored, so it never runs."""

    def damage(self, state: State, rows: SavedRows) -> None:
        super().damage(state, rows)
        for level in levels(state):
            level["edges"] = {target: edges for target, edges in level["edges"].items() if True not in edges.values()}


@fault("cold-empty-values-dropped", "variable-preserved", "value-changed-by-snapshot")
class ColdEmptyValuesDropped(_Restoring):
    """Storage drops outputs and variables that are empty objects, as a document database may."""

    def damage(self, state: State, rows: SavedRows) -> None:
        super().damage(state, rows)
        for values in (state["variables"], *[level["outputs"] for level in levels(state)]):
            for key in [key for key, value in values.items() if value == {}]:
                del values[key]


@fault("cold-booleans-become-numbers", "variable-preserved", "value-changed-by-snapshot")
class ColdBooleansBecomeNumbers(_Restoring):
    """Storage has no boolean type, so such outputs and variables come back as 0 and 1."""

    def damage(self, state: State, rows: SavedRows) -> None:
        super().damage(state, rows)
        for values in (state["variables"], *[level["outputs"] for level in levels(state)]):
            values.update({key: int(value) for key, value in values.items() if isinstance(value, bool)})


@fault("cold-rows-lost", "complete-detail-tree", "trace-incomplete")
class ColdRowsLost(_Restoring):
    """A chat that is restored while paused starts an empty record."""

    def damage(self, state: State, rows: SavedRows) -> None:
        super().damage(state, rows)
        if state["snapshot"]:
            rows.clear()


@fault("cold-stop-forgotten", "no-restart", "loop-state-lost")
class ColdStopForgotten(_Restoring):
    """A break that came before the pause in the same iteration is not restored, so the loop goes on."""

    def damage(self, state: State, rows: SavedRows) -> None:
        super().damage(state, rows)
        for _, body in bodies(state["snapshot"]):
            if "summary" in body:
                body["summary"]["stop"] = False


@fault("snapshot-unloadable", "right-ending", "value-changed-by-snapshot")
class SnapshotUnloadable(Storage):
    """A conditional loop's empty list of items is written as null, which the loader then refuses."""

    def encode(self, state: State, rows: SavedRows | None) -> str:
        document: Any = jsontext.loads(super().encode(state, rows))
        for pause, _ in bodies(document["snapshot"]):
            if pause.get("items") == []:
                loose(pause)["items"] = None
        return jsontext.dumps(document).decode()
