"""A workflow file, as `play` and `audit` read it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from loopcheck.audit.fastgpt.names import Names, stand_ins
from loopcheck.errors import UsageError
from loopcheck_engine import Program, WorkflowError, load
from loopcheck_engine.audit.fields import FormField, opening_fields
from loopcheck_engine.loader import MAX_BYTES


class RecordedTurn(NamedTuple):
    text: str
    variables: dict[str, Any]
    ask: tuple[object, object] | None
    """The node and the description of the ask that it answers. Without them, it goes to whatever is open."""
    cold: bool


@dataclass(frozen=True)
class WorkflowFile:
    path: Path
    program: Program
    opening_fields: list[FormField]
    turns: object

    def parse_variables(self, assignments: Sequence[str]) -> dict[str, Any]:
        """The engine coerces text to a variable's type, so only a variable without one needs JSON read here."""
        declared = self.program.main.variables.values()
        types = {field.key: field.value_type for field in self.opening_fields}
        types |= {variable.key: variable.value_type for variable in declared}
        keys = {variable.label: variable.key for variable in declared} | {key: key for key in types}
        values = {}
        for assignment in assignments:
            name, equals, text = assignment.partition("=")
            if not equals:
                raise UsageError(f"--var {assignment!r} should have the form KEY=VALUE")
            if name not in keys:
                raise UsageError(f"{self.path} has no variable {name!r}; it has: {', '.join(types) or 'none'}")
            values[keys[name]] = json_or_text(text) if types[keys[name]] == "any" else text
        return values

    def set_outputs(self, assignments: Sequence[str]) -> None:
        """A node goes by its name or its id. A value is JSON if it can be, whatever type the output declares."""
        names = Names(self.program)
        known = {
            spelling: (node, output.key)
            for node in stand_ins(self.program)
            for output in node.outputs
            for spelling in (f"{node.id}.{output.key}", f"{names.of(node.id)}.{output.key}")
        }
        for assignment in assignments:
            place, equals, text = assignment.partition("=")
            if not equals or place not in known:
                offered = dict.fromkeys(f"{names.of(node.id)}.{key}" for node, key in known.values())
                raise UsageError(f"--output takes NODE.KEY=VALUE; the stand-ins have: {', '.join(offered) or 'none'}")
            node, key = known[place]
            node.known_outputs = {**node.known_outputs, key: json_or_text(text)}

    def recorded_turns(self) -> list[RecordedTurn]:
        if not isinstance(self.turns, list) or not self.turns:
            raise UsageError(f"{self.path} has no 'turns' for --recorded to send")
        return [self._recorded_turn(number, turn) for number, turn in enumerate(self.turns)]

    def _recorded_turn(self, number: int, turn: Any) -> RecordedTurn:
        if not isinstance(turn, dict) or not isinstance(turn.get("input"), str):
            raise UsageError(f"{self.path}: turns[{number}] needs an 'input' that is text")
        variables, ask = turn.get("requestVariables") or {}, turn.get("answers") or {}
        if not (isinstance(variables, dict) and isinstance(ask, dict)):
            raise UsageError(f"{self.path}: 'requestVariables' and 'answers' of turns[{number}] must be objects")
        place = (ask.get("node"), ask.get("description", "")) if ask else None
        return RecordedTurn(turn["input"], variables, place, bool(turn.get("cold")))


def read_workflow(path: Path) -> WorkflowFile:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        program = load(content)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except WorkflowError as error:
        raise UsageError(f"{path}: {error}") from None
    document = json.loads(content)
    settings = (document if "nodes" in document else document["workflow"]).get("chatConfig") or {}
    return WorkflowFile(path, program, opening_fields(program, settings.get("variables") or ()), document.get("turns"))


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
