"""From a conversation in which the engines differ to the defects and the node responsible."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from ..faults import FASTGPT_DEFECTS
from ..program import Node, Program
from ..rows import Entry
from ..values import stringify
from .hints import place_of, places_read
from .sides import ASPECTS, Effect, Message, Response, Side, differences

Exchange = tuple[Response, Response]
"""What the correct engine did with one message, and what the faulty one did."""

_LOOP_DEFECTS = ("F4", "F5", "F7", "F9")


@dataclass(frozen=True, slots=True)
class Divergence:
    defects: tuple[str, ...]
    """Keys of `FASTGPT_DEFECTS`. There are several only if the difference needs them all."""
    node: str
    """The loop or child app at fault, or else the node at which the engines part."""
    messages: tuple[Message, ...]
    right: list[Effect]
    """What only the correct engine did with the last message, in the most telling aspect that differs."""
    wrong: list[Effect]
    lost: dict[str, Any]
    """For F1: the values that `node` reads and a pause lost, by `node.output`."""
    hidden_by: tuple[str, ...]
    """The defects of earlier findings, which were switched off for this one."""


def blame(program: Program, messages: tuple[Message, ...], suspects: Sequence[str]) -> Divergence:
    defects = list(suspects)
    for defect in reversed(suspects):
        others = [other for other in defects if other != defect]
        if others and _replay(program, messages, others):
            defects = others
    messages = _with_usual_results(program, messages, defects)
    exchanges = _replay(program, messages, defects)
    right, wrong = differences(*exchanges[-1])
    aspect = min((effect.aspect for effect in right + wrong), key=ASPECTS.index)
    if "F2" in defects and any(effect.aspect == "ask" for effect in right):
        aspect = "ask"
    right, wrong = ([effect for effect in side if effect.aspect == aspect] for side in (right, wrong))
    node = _container(messages, defects) or _parting(exchanges, defects) or (right + wrong)[0].subject
    lost = _lost(program, exchanges, node) if "F1" in defects else {}
    hidden_by = tuple(defect for defect in FASTGPT_DEFECTS if defect not in suspects)
    return Divergence(tuple(defects), node, messages[: len(exchanges)], right, wrong, lost, hidden_by)


def _replay(program: Program, messages: Sequence[Message], defects: Sequence[str]) -> list[Exchange]:
    """The exchanges up to the first difference, or none if there is no difference."""
    correct, faulty = Side(program, ()), Side(program, [FASTGPT_DEFECTS[defect] for defect in defects])
    exchanges: list[Exchange] = []
    for message in messages:
        if message.answers is None:
            exchanges.append((correct.respond(None, message), faulty.respond(None, message)))
        elif (message.answers.node, message.answers.via) in _open(exchanges[-1][0]):
            right, wrong = exchanges[-1]
            exchanges.append((correct.respond(right.saved, message), faulty.respond(wrong.saved, message)))
        else:
            break
        if any(differences(*exchanges[-1])):
            return exchanges
    return []


def _open(response: Response) -> list[object]:
    return [(ask.node, ask.via) for ask in response.pending]


def _with_usual_results(program: Program, messages: tuple[Message, ...], defects: list[str]) -> tuple[Message, ...]:
    """Drop each unusual service result that the difference does not need."""
    for number, message in enumerate(messages):
        for node in message.results:
            results = {other: result for other, result in messages[number].results.items() if other is not node}
            simpler = (*messages[:number], replace(message, results=results), *messages[number + 1 :])
            if _replay(program, simpler, defects):
                messages = simpler
    return messages


def _container(messages: Sequence[Message], defects: Sequence[str]) -> str | None:
    """For a defect of loops or child apps: the innermost one around the latest pause."""
    for message in reversed(messages):
        for wrapper in reversed(message.answers.via if message.answers else ()):
            if any(defect in defects for defect in (_LOOP_DEFECTS if wrapper.iteration else ("F8",))):
                return wrapper.node
    return None


def _parting(exchanges: Sequence[Exchange], defects: Sequence[str]) -> str | None:
    """The first node that only one engine ran, or that gave the two different results."""
    if "F2" in defects:
        return None
    for right, wrong in exchanges:
        for ours, theirs in zip_longest(right.rows, wrong.rows):
            if ours is None or theirs is None or _result(ours) != _result(theirs):
                return str((theirs or ours).node)
    return None


def _result(row: Entry) -> tuple[str, str | None, str]:
    return row.node, row.error, stringify(row.fields)


def _lost(program: Program, exchanges: Sequence[Exchange], reader: str) -> dict[str, Any]:
    read = {place for node in program.nodes() if node.id == reader for place in places_read(node)}
    held: dict[str, Any] = {}
    for right, _ in exchanges[:-1]:
        held.update(_saved_outputs(json.loads(right.saved.state)["snapshot"]))
    return {
        f"{node.id}.{key}": held[slot]
        for node in program.nodes()
        for key, slot in _slots_read(node, read)
        if slot in held and held[slot] in (None, 0, "")
    }


def _slots_read(node: Node, read: set[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(key, slot) for key, slot in node.slots.items() if place_of(node, key) in read]


def _saved_outputs(level: Any) -> Iterator[tuple[str, Any]]:
    yield from level["outputs"].items()
    for pause in level["paused"]:
        for body in pause.get("bodies", ()):
            yield from _saved_outputs(body["level"])
