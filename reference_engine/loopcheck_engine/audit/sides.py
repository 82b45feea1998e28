"""Sends one message to one engine, and notes all that the app's users and its services would see of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..chat import Turn
from ..engine import Engine
from ..errors import NodeError
from ..faults import with_faults
from ..host import Ask, StandIn, Wrapper
from ..program import ASK_KINDS, Json, Node, Program
from ..references import is_pair
from ..rows import Entry
from ..values import stringify
from .candidates import ServiceResult

Aspect = Literal["reply", "ask", "service", "output", "error", "variable", "row"]
ASPECTS: tuple[Aspect, ...] = ("reply", "ask", "service", "output", "error", "variable", "row")
"""The most telling first."""

# Both engines must read the same time.
_SYSTEM_VARIABLES = {"cTime": "2026-01-01 12:00:00 Thursday"}


@dataclass(frozen=True, slots=True)
class Message:
    text: str
    answers: Ask | None = None
    """None for the message that starts the run."""
    variables: Json = field(default_factory=dict)
    results: Mapping[Node, ServiceResult] = field(default_factory=dict)
    """The services that do not give their typed defaults while this message is handled."""


class Effect(NamedTuple):
    aspect: Aspect
    subject: str
    """A node's id, or a variable's key."""
    content: str
    via: tuple[Wrapper, ...] = ()


class SavedChat(NamedTuple):
    state: str
    answered_rows: frozenset[tuple[int | None, int | None]]


@dataclass(slots=True)
class Response:
    saved: SavedChat
    pending: list[Ask]
    effects: list[Effect]
    rows: list[Entry]
    services: list[Node]


class Side:
    def __init__(self, program: Program, faults: Sequence[str]) -> None:
        self._program = program
        self._faults = faults
        self._showing = {node.id for node in program.nodes() if _only_shows_a_value(node)}

    def respond(self, before: SavedChat | None, message: Message) -> Response:
        calls: list[tuple[Node, Json]] = []

        def stand_in(node: Node, inputs: Json) -> StandIn:
            calls.append((node, inputs))
            if (result := message.results.get(node, StandIn())) is None:
                raise NodeError("the service failed")
            return result

        seams = with_faults(*self._faults)
        engine = Engine(self._program, stand_in=stand_in, system_variables=_SYSTEM_VARIABLES, seams=seams)
        chat = engine.restore(before.state) if before else engine.chat()
        if wanted := message.answers:
            ask = next(ask for ask in chat.pending if (ask.node, ask.via) == (wanted.node, wanted.via))
            turn = chat.answer({ask.id: message.text})
        else:
            turn = chat.send(message.text, message.variables)
        rows = [row for row in turn.rows if row.iteration is None]
        earlier = before.answered_rows if before else frozenset()
        # An answer's row with an id that was used before folds into that row, and so is missing from the record.
        recorded = [row for row in rows if (row.id, row.parent) not in earlier]
        answered = earlier.union((row.id, row.parent) for row in rows if row.kind in ASK_KINDS)
        effects = list(_effects(turn, recorded, calls))
        effects += [
            Effect("output", row.node, stringify(row.fields["updateVarResult"]))
            for row in rows
            if row.node in self._showing and "updateVarResult" in row.fields
        ]
        return Response(
            SavedChat(chat.save_state(), answered), turn.pending, effects, rows, [node for node, _ in calls]
        )


def _only_shows_a_value(node: Node) -> bool:
    """An update of an output that its own node lacks is there to put a value in the row, as an exported task's is."""
    updates = node.literal("updateList") if node.kind == "variableUpdate" else None
    targets = [item.get("variable") for item in updates or ()]
    return any(is_pair(pair) and pair[0] == node.id and pair[1] not in node.declared_outputs for pair in targets)


def _effects(turn: Turn, rows: list[Entry], calls: list[tuple[Node, Json]]) -> Iterator[Effect]:
    for row in rows:
        yield Effect("row", row.node, "")
        if row.kind == "answerNode":
            yield Effect("reply", row.node, row.fields.get("textOutput", ""))
        elif row.kind == "pluginOutput" and row.parent is None:
            yield Effect("output", row.node, stringify(row.fields.get("pluginOutput")))
        if row.error is not None:
            yield Effect("error", row.node, row.error)
    for ask in turn.pending:
        yield Effect("ask", ask.node, ask.description, ask.via)
    for node, inputs in calls:
        for key, value in inputs.items():
            # Any other input is the same on every call.
            if value is not node.inputs[key].get("value"):
                yield Effect("service", node.id, f"{key} = {stringify(value)}")
    if not turn.pending:
        for key, value in turn.variables.items():
            if value is not None:  # FastGPT stores a missing value as null, pause or no pause.
                yield Effect("variable", key, stringify(value))


def differences(right: Response, wrong: Response) -> tuple[list[Effect], list[Effect]]:
    """What only the first has, and what only the second has. The order of parallel branches is free."""
    if right.effects == wrong.effects:
        return [], []
    ours, theirs = Counter(right.effects), Counter(wrong.effects)
    return list((ours - theirs).elements()), list((theirs - ours).elements())
