"""The saved form of a paused run: plain JSON, one `Level` per enclosing container. It is never changed in place."""

from typing import Any, Literal, NotRequired, final

from typing_extensions import TypedDict

from ..program import Json
from ..values import MISSING

FORMAT = "loopcheck-chat"
VERSION = 1


@final
class AskPause(TypedDict):
    type: Literal["userInput", "userSelect"]
    node: str
    row: int
    id: str
    description: str


class Summary(TypedDict):
    """What a body did before the pause that matters when it ends."""

    finished: list[str]
    error: str | None
    stop: bool
    result: list[Any]


class Changes(TypedDict):
    """Writes that a body has not committed. A value is wrapped in a list, so that an empty one can mean missing."""

    variables: dict[str, list[Any]]
    outputs: dict[str, list[Any]]


class Body(TypedDict):
    """One paused iteration, item or child app."""

    iteration: int
    attempt: int
    row: int
    level: "Level"
    changes: Changes
    summary: NotRequired[Summary]


class EndedItem(TypedDict):
    """An item of a `parallelRun` that has ended."""

    iteration: int
    error: str | None
    value: Any
    changes: Changes


@final
class ContainerPause(TypedDict):
    type: Literal["loopRunInteractive", "loopInteractive", "parallelRunInteractive", "childrenInteractive"]
    node: str
    row: int
    bodies: list[Body]
    items: NotRequired[list[Any]]
    results: NotRequired[list[Any]]
    ended: NotRequired[list[EndedItem]]
    concurrency: NotRequired[int]
    retries: NotRequired[int]
    text: NotRequired[str]


Pause = AskPause | ContainerPause


class Level(TypedDict):
    paused: list[Pause]
    edges: dict[str, dict[str, bool]]
    skips: dict[str, list[str]]
    outputs: dict[str, Any]


class State(TypedDict):
    """All that a chat needs to go on."""

    format: str
    version: int
    workflow: str
    serial: int
    variables: dict[str, Any]
    snapshot: Level | None


def wrap(values: Json) -> dict[str, list[Any]]:
    return {key: [] if value is MISSING else [value] for key, value in values.items()}


def unwrap(wrapped: dict[str, list[Any]]) -> Json:
    return {key: value[0] if value else MISSING for key, value in wrapped.items()}
