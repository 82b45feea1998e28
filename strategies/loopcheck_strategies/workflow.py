"""The engine-neutral workflow tree. docs/cases.md gives each step's meaning.

Nothing changes a step once it is made. The classes are not frozen only because that triples the cost of making one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, NamedTuple, TypeAlias, cast

from pydantic import Field, StrictBool, StrictInt, StrictStr

from loopcheck_strategies.declared import WHOLE
from loopcheck_strategies.values import Json

# Ending in a digit, a name is an identifier in every language and a keyword in none.
Name: TypeAlias = Annotated[str, Field(pattern=r"^[a-z][a-z_]{0,30}[0-9]{1,9}$")]


class Ref(NamedTuple):
    """A step's output, an enclosing loop's item or index, a variable, or the sub-workflow's input."""

    source: Literal["output", "item", "index", "variable", "input"]
    name: Name


@dataclass(slots=True)
class Const:
    value: Json


Value: TypeAlias = Ref | Const


@dataclass(slots=True)
class Condition:
    """Compares text with text or a number with a number, on which all engines agree."""

    ref: Ref
    equals: StrictStr | Annotated[StrictInt, WHOLE]


@dataclass(slots=True)
class Task:
    kind: Literal["task"] = field(default="task", kw_only=True)
    id: Name
    reads: tuple[Ref, ...] = ()
    output: Value = field(default_factory=lambda: Const("done"))
    points: Annotated[StrictInt, Field(ge=0), WHOLE] = 1


@dataclass(slots=True)
class Reply:
    kind: Literal["reply"] = field(default="reply", kw_only=True)
    id: Name


@dataclass(slots=True)
class Set:
    kind: Literal["set"] = field(default="set", kw_only=True)
    id: Name
    variable: Name
    value: Value
    add: StrictBool = False


@dataclass(slots=True)
class Ask:
    """A select if it has options, otherwise a form with one field."""

    kind: Literal["ask"] = field(default="ask", kw_only=True)
    id: Name
    options: tuple[StrictStr, ...] = ()


@dataclass(slots=True)
class Interview:
    kind: Literal["interview"] = field(default="interview", kw_only=True)
    id: Name
    body: tuple[Ask, ...]


@dataclass(slots=True)
class If:
    kind: Literal["if"] = field(default="if", kw_only=True)
    id: Name
    condition: Condition
    then: "Block"
    otherwise: "Block" = ()


@dataclass(slots=True)
class ForEach:
    kind: Literal["for_each"] = field(default="for_each", kw_only=True)
    id: Name
    items: Value
    body: "Block"
    concurrent: StrictBool = False
    result: Ref | None = None
    collect: StrictBool = False


@dataclass(slots=True)
class Repeat:
    kind: Literal["repeat"] = field(default="repeat", kw_only=True)
    id: Name
    limit: Annotated[StrictInt, Field(ge=1), WHOLE]
    body: "Block"
    until: Condition | None = None
    result: Ref | None = None


@dataclass(slots=True)
class Stop:
    kind: Literal["stop"] = field(default="stop", kw_only=True)
    id: Name


@dataclass(slots=True)
class Parallel:
    kind: Literal["parallel"] = field(default="parallel", kw_only=True)
    id: Name
    branches: "tuple[Block, ...]"


@dataclass(slots=True)
class Call:
    kind: Literal["call"] = field(default="call", kw_only=True)
    id: Name
    workflow: Name
    input: Value


@dataclass(slots=True)
class Fail:
    kind: Literal["fail"] = field(default="fail", kw_only=True)
    id: Name
    caught: StrictBool = False


@dataclass(slots=True)
class Attempt:
    kind: Literal["attempt"] = field(default="attempt", kw_only=True)
    id: Name
    body: "Block"


Step: TypeAlias = Annotated[
    Task | Reply | Set | Ask | Interview | If | ForEach | Repeat | Stop | Parallel | Call | Fail | Attempt,
    Field(discriminator="kind"),
]
Block: TypeAlias = tuple[Step, ...]


@dataclass(slots=True)
class Subworkflow:
    name: Name
    body: Block
    variables: dict[Name, Json] = field(default_factory=dict)
    result: Ref | None = None


@dataclass(slots=True)
class Workflow:
    body: Block
    variables: dict[Name, Json] = field(default_factory=dict)
    subworkflows: tuple[Subworkflow, ...] = ()

    def steps(self) -> Iterator[Step]:
        """Every step, those of sub-workflows included."""
        yield from walk(self.body)
        for subworkflow in self.subworkflows:
            yield from walk(subworkflow.body)

    @property
    def size(self) -> int:
        return sum(1 for _ in self.steps())


def blocks_of(step: Step) -> tuple[Block, ...]:
    if isinstance(step, (ForEach, Repeat, Attempt, Interview)):
        return (step.body,)
    if isinstance(step, If):
        return (step.then, step.otherwise)
    return step.branches if isinstance(step, Parallel) else ()


def with_blocks(step: Step, blocks: Sequence[Block]) -> Step:
    """The step with other contents, in the order of `blocks_of`."""
    match step:
        case ForEach() | Repeat() | Attempt():
            return replace(step, body=blocks[0])
        case Interview():
            return replace(step, body=cast("tuple[Ask, ...]", blocks[0]))
        case If():
            return replace(step, then=blocks[0], otherwise=blocks[1])
        case Parallel():
            return replace(step, branches=tuple(blocks))
    return step


def walk(block: Block) -> Iterator[Step]:
    """The steps of a block at every depth, parents first."""
    for step in block:
        yield step
        for inner in blocks_of(step):
            yield from walk(inner)


def refs_of(step: Step) -> tuple[Ref, ...]:
    """What the step itself reads."""
    values: tuple[Value | None, ...]
    match step:
        case Task():
            return step.reads
        case Set():
            values = (step.value, Ref("variable", step.variable) if step.add else None)
        case If():
            values = (step.condition.ref,)
        case ForEach():
            values = (step.items, step.result)
        case Repeat():
            values = (step.until.ref if step.until else None, step.result)
        case Call():
            values = (step.input,)
        case _:
            return ()
    return tuple(value for value in values if isinstance(value, Ref))
