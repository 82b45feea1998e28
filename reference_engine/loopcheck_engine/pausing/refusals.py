"""Refuses a saved chat that is damaged, or is not of this format or this workflow."""

from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic_core import ValidationError

from ..errors import SnapshotError
from ..program import App, Program
from ..rows import Row
from .snapshot import FORMAT, VERSION, ContainerPause, Level, State

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_FIELDS_OF = {
    "loopRunInteractive": {"items"},
    "loopInteractive": {"items", "results"},
    "parallelRunInteractive": {"items", "ended", "concurrency", "retries"},
    "childrenInteractive": {"text"},
}


def check_rows(rows: object) -> list[Row]:
    try:
        return _adapters()[1].validate_python(rows)
    except ValidationError as error:
        raise _damaged(_cause(error)) from None


def check_shape(program: Program, state: State) -> None:
    try:
        _adapters()[0].validate_python(state, strict=True)
    except ValidationError as error:
        raise _damaged(_cause(error)) from None
    if state["snapshot"] is not None:
        _check_level(program, program.main, state["snapshot"], state["serial"])


def _cause(error: ValidationError) -> str:
    """A damaged pause is also tried as the other kind of pause, whose complaints are beside the point."""
    problems = error.errors()
    other_kinds = {problem["loc"][:-1] for problem in problems if problem["type"] == "literal_error"}
    relevant = [problem for problem in problems if problem["loc"][:-1] not in other_kinds]
    problem = max(relevant or problems, key=lambda found: (len(found["loc"]), found["type"] == "literal_error"))
    place = [str(part) for part in problem["loc"] if part not in ("AskPause", "ContainerPause")]
    return f"{'.'.join(place)}: {problem['msg']}"


@cache
def _adapters() -> "tuple[TypeAdapter[State], TypeAdapter[list[Row]]]":
    # Imported on first use, since most chats never need it.
    from pydantic import TypeAdapter

    return TypeAdapter(State), TypeAdapter(list[Row])


def _damaged(problem: str) -> SnapshotError:
    return SnapshotError(f"the saved chat is damaged: {problem}")


def check_header(program: Program, document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise SnapshotError(f"this is not a saved chat: its 'format' is not {FORMAT!r}")
    if document.get("version") != VERSION:
        raise SnapshotError(f"the saved chat has format version {document.get('version')!r}; only {VERSION} is known")
    if document.get("workflow") != program.fingerprint:
        raise SnapshotError("the saved chat belongs to another workflow, or to another revision of this one")


def _check_level(program: Program, workflow: App, level: Level, serial: int) -> None:
    nodes = workflow.nodes
    if not level["paused"]:
        raise _damaged("a level has no paused node")
    for target, arrived in level["edges"].items():
        if target not in nodes or not arrived.keys() <= nodes[target].sources.keys():
            raise _damaged(f"the workflow has no such edge into {target!r}")
    for node_id in level["skips"]:
        if node_id not in nodes:
            raise _damaged(f"the workflow has no node {node_id!r} to skip")
    for pause in level["paused"]:
        node = nodes.get(pause["node"])
        if node is None or node.plan is None or node.plan.type != pause["type"]:
            raise _damaged(f"the workflow has no node {pause['node']!r} that pauses as {pause['type']}")
        if pause["row"] > serial:
            raise _damaged(f"node {node.id!r} has a row that the chat has not issued")
        if "bodies" in pause:
            _check_container(pause, counted=node.start is not None and not getattr(node.plan, "conditional", False))
            for body in pause["bodies"]:
                _check_level(program, workflow if node.start else program.apps[node.app_id], body["level"], serial)


def _check_container(pause: ContainerPause, counted: bool) -> None:
    place, bodies = f"node {pause['node']!r}", pause["bodies"]
    if not _FIELDS_OF[pause["type"]] <= pause.keys():
        raise _damaged(f"{place} lacks {sorted(_FIELDS_OF[pause['type']] - pause.keys())}")
    if not bodies or (len(bodies) > 1 and "ended" not in pause):
        raise _damaged(f"{place} has {len(bodies)} paused bodies")
    for body in bodies:
        if "items" in pause and (body["iteration"] < 1 or (counted and body["iteration"] > len(pause["items"]))):
            raise _damaged(f"{place} has no iteration {body['iteration']}")
    if "ended" in pause:
        begun = sorted([body["iteration"] for body in bodies] + [item["iteration"] for item in pause["ended"]])
        if pause["concurrency"] < 1 or begun != list(range(1, min(len(begun), len(pause["items"])) + 1)):
            raise _damaged(f"the items of {place} do not add up")
