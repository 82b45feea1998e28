"""A case: a workflow, and a script of how the human behaves."""

from dataclasses import dataclass, field
from typing import TypeAlias

from pydantic import StrictBool

from loopcheck_strategies.actions import Action, AmendVariable, Move
from loopcheck_strategies.errors import InvalidValue
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Ask, Name, Workflow

Options: TypeAlias = dict[str, Json]


@dataclass(slots=True)
class Script:
    answers: dict[Name, tuple[Json, ...]] = field(default_factory=dict)
    moves: tuple[Move, ...] = ()
    second_run: StrictBool = False
    options: Options = field(default_factory=dict)

    @property
    def actions(self) -> list[Action]:
        return [action for move in self.moves for action in move]

    @property
    def amendments(self) -> list[AmendVariable]:
        return [action for move in self.moves for action in move if action.kind == "amend"]

    def answer(self, ask: Ask, occurrence: int, run: int = 0) -> Json:
        """The scripted answer or, where there is none, a unique tag, so that a reused answer shows."""
        scripted = self.answers.get(ask.id, ())
        if run == 0 and occurrence < len(scripted):
            return scripted[occurrence]
        if ask.options:
            return ask.options[(occurrence + run) % len(ask.options)]
        return f"{ask.id}#{occurrence + 1}{'b' if run else ''}"


@dataclass(slots=True)
class Case:
    workflow: Workflow
    script: Script = field(default_factory=Script)


class InvalidCase(InvalidValue):
    """The case is unreadable, or has no single right result."""
