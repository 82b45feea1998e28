"""The state schemas of a program's graphs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Final

from loopcheck.adapters.langgraph.compiler.program import ProgramDraft
from loopcheck.adapters.langgraph.compiler.scope import Surroundings, initial
from loopcheck.adapters.langgraph.compiler.syntax import commas, indent
from loopcheck.adapters.langgraph.compiler.typed import KEYED
from loopcheck_strategies.workflow import ForEach

SHARED: Final = "shared"
"""A key that parallel subgraphs are given, so that their output schemas have something to hold back."""

_STEP_KEYS: Final = {"index": "int", "item": "Any", "items": "list", "stop": "bool", "output": "Any"}


def subgraph_schemas(program: ProgramDraft, scope: Surroundings, outputs: Sequence[str]) -> str:
    """A subgraph is not given the ledger, or it would hand its parent's entries back.

    Beside a sibling it returns only its outputs, since two writes to one key collide.
    """
    program.has_subgraphs = True
    given = "input_schema=Input" if program.has_ledger else ""
    if not scope.forked:
        return given
    keys, known = (*outputs, *(["ledger"] if program.has_ledger else [])), program.output_schemas
    return commas(given, f"output_schema={known.setdefault(keys, f'Output{len(known) + 1}' if known else 'Output')}")


def state_classes(program: ProgramDraft, source: str) -> list[str]:
    """With the keys that `source` names."""
    values = {key: kind for key, kind in _value_keys(program) if f'"{key}"' in source}
    if program.options["carrier"] == "messages":
        values |= {key: "Annotated[list, add_messages]" for key in values if key in program.wrapped}
    delta = program.options["extra"] == "delta-channels"
    reducer = "DeltaChannel(lambda old, batch: reduce(extend, batch, old))" if delta else "extend"
    concurrent = (step for step in program.workflow.steps() if isinstance(step, ForEach) and step.concurrent)
    keys = [*(f"{step.id}_results" for step in concurrent if step.result), *(["ledger"] if program.has_ledger else [])]
    lists = dict.fromkeys(keys, f"Annotated[list, {reducer}]")
    schema = program.options["schema"]
    if schema != "typed-dict":
        given = [_class("Input", values)] if program.has_ledger and program.has_subgraphs else []
        classes = [*given, KEYED, _object_class(values | lists, is_model=schema == "pydantic")]
    elif program.has_ledger and program.has_subgraphs:
        classes = [_class("Input", values), _class("State", lists, "Input")]
    else:
        classes = [_class("State", values | lists)]
    return classes + [_class(name, dict.fromkeys(keys, "Any")) for keys, name in program.output_schemas.items()]


def _value_keys(program: ProgramDraft) -> Iterator[tuple[str, str]]:
    workflow = program.workflow
    yield from ((SHARED, "str"), ("lane", "list"), ("indexes", "list"))
    yield from ((key, "Any") for key in initial(workflow.variables))
    for called in workflow.subworkflows:
        yield from ((key, "Any") for key in (f"{called.name}_input", *initial(called.variables)))
    for step in workflow.steps():
        yield from ((f"{step.id}_{part}", kind) for part, kind in _STEP_KEYS.items())


def _class(name: str, fields: Mapping[str, str], base: str = "TypedDict") -> str:
    lines = indent(f"{key}: {kind}" for key, kind in fields.items())
    return "\n".join([f"class {name}({base}{', total=False' if fields else ''}):", *lines])


def _object_class(fields: Mapping[str, str], *, is_model: bool) -> str:
    head = "class State(Keyed, BaseModel):" if is_model else "@dataclass\nclass State(Keyed):"
    empty = "[]" if is_model else "field(default_factory=list)"
    lines = (
        f"{key}: {kind} = {empty}" if kind.startswith("Annotated") else f'{key}: Any = "unset"'
        for key, kind in fields.items()
    )
    return "\n".join([head, *indent(lines)])
