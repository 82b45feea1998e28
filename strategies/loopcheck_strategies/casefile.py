"""Cases as readable, versioned JSON."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Final, TypeVar

from pydantic import ConfigDict, StrictBool, StrictInt, TypeAdapter, ValidationError

from loopcheck_strategies.actions import Send, Stray, move
from loopcheck_strategies.case import Case, InvalidCase, Script
from loopcheck_strategies.declared import WHOLE
from loopcheck_strategies.oracle import expect
from loopcheck_strategies.validity import validate
from loopcheck_strategies.workflow import Workflow

FORMAT: Final = 2
MAX_BYTES: Final = 5_000_000
_LINE_WIDTH: Final = 110

Model = TypeVar("Model")


def case_to_json(case: Case) -> dict[str, Any]:
    return {"format": FORMAT, **_adapter(Case).dump_python((case,), mode="json")[0]}


def case_from_json(document: dict[str, Any]) -> Case:
    """`finding` says what the case shows, and is not part of it."""
    members = {key: member for key, member in document.items() if key not in ("format", "finding")}
    case = parse(Case, members) if document.get("format") != 1 else _from_format_1(members)
    validate(case)
    for run in range(1 + case.script.second_run):
        expect(case, run)
    return case


@dataclass
class _MoveOfFormat1:
    send: Send = "id"
    pick: Annotated[StrictInt, WHOLE] = 0
    cold: StrictBool = False
    stray: Stray | None = None


@dataclass(slots=True)
class _ScriptOfFormat1(Script):
    moves: tuple[_MoveOfFormat1, ...] = ()  # type: ignore[assignment]


@dataclass
class _CaseOfFormat1:
    workflow: Workflow
    script: _ScriptOfFormat1 = field(default_factory=_ScriptOfFormat1)


def _from_format_1(members: dict[str, Any]) -> Case:
    """It has a move as a set of flags, where later formats have a list of actions."""
    old = parse(_CaseOfFormat1, members)
    moves = tuple(move(**asdict(flags)) for flags in old.script.moves)
    return Case(old.workflow, Script(old.script.answers, moves, old.script.second_run, old.script.options))


def load_case(path: Path | str) -> Case:
    document = read_document(Path(path))
    try:
        return case_from_json(document)
    except InvalidCase as problem:
        raise InvalidCase(f"{path}: {problem}") from None


def dump_case(case: Case) -> str:
    return dump_document(case_to_json(case))


def parse(model: type[Model], data: object) -> Model:
    """Build a dataclass from JSON data, refusing unknown keys."""
    kind: type = model
    try:
        parsed: Model = _adapter(kind).validate_python([data])[0]
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "recursion_loop":
            raise InvalidCase("it is nested too deeply") from None
        problem = "unknown key" if first["type"] == "unexpected_keyword_argument" else first["msg"]
        raise InvalidCase(f"{'.'.join(map(str, first['loc'][1:]))}: {problem}") from None
    return parsed


def read_document(path: Path, newest: int = FORMAT, max_bytes: int = MAX_BYTES) -> dict[str, Any]:
    """The JSON object in a file whose format is `newest` or older."""
    try:
        if path.stat().st_size > max_bytes:
            raise InvalidCase(f"it is larger than {max_bytes:,} bytes")
        document = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
    except OSError as error:
        raise InvalidCase(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise InvalidCase(f"{path}: it is nested too deeply") from None
    except InvalidCase as problem:
        raise InvalidCase(f"{path}: {problem}") from None
    except ValueError as error:
        raise InvalidCase(f"{path} is not valid JSON: {error}") from None
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, bool) or not isinstance(version, int | float) or version < 1:
        raise InvalidCase(f'{path} is not a loopcheck file: it should be a JSON object with "format": {newest}')
    if version > newest:
        raise InvalidCase(f"{path} has format {version}, and this loopcheck reads format {newest}: upgrade loopcheck")
    return dict(document)


def dump_document(document: dict[str, Any]) -> str:
    """JSON with each short object on one line, so that a step is a line in a diff."""
    return _layout(document, "") + "\n"


def _layout(value: object, indent: str) -> str:
    flat = json.dumps(value)
    if not isinstance(value, dict | list) or (indent and len(indent) + len(flat) <= _LINE_WIDTH):
        return flat
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}: {_layout(member, inner)}" for key, member in value.items()]
    else:
        lines = [inner + _layout(item, inner) for item in value]
    return flat[0] + "\n" + ",\n".join(lines) + "\n" + indent + flat[-1]


@cache
def _adapter(model: type) -> TypeAdapter[Any]:
    # pydantic takes a config for a plain dataclass only through an enclosing type.
    return TypeAdapter(tuple[model], config=ConfigDict(extra="forbid", allow_inf_nan=False))  # type: ignore[valid-type]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InvalidCase(f"the key {json.dumps(repeated)} appears twice in one object")
    return members


def _refuse_constant(name: str) -> None:
    raise InvalidCase(f"{name} is not a JSON value")
