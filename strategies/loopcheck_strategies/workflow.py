"""The engine-neutral workflow tree. docs/cases.md gives each step's meaning.

Each kind of step declares `refs`, what it reads itself; `blocks`, the steps directly inside it; and `with_blocks`, a
copy with other contents in the same order.

Nothing changes a step once it is made. The classes are not frozen only because that triples the cost of making one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Literal, NamedTuple, Self, TypeAlias, cast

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


def _refs_among(*values: Value | None) -> tuple[Ref, ...]:
    return tuple([value for value in values if isinstance(value, Ref)])


class _Leaf:
    """A step with no steps inside it."""

    __slots__ = ()
    blocks: ClassVar[tuple[()]] = ()

    def with_blocks(self, blocks: "Sequence[Block]") -> Self:
        return self


@dataclass(slots=True)
class Task(_Leaf):
    kind: Literal["task"] = field(default="task", kw_only=True)
    id: Name
    reads: tuple[Ref, ...] = ()
    output: Value = field(default_factory=lambda: Const("done"))
    points: Annotated[StrictInt, Field(ge=0), WHOLE] = 1

    @property
    def refs(self) -> tuple[Ref, ...]:
        return self.reads


@dataclass(slots=True)
class Reply(_Leaf):
    kind: Literal["reply"] = field(default="reply", kw_only=True)
    id: Name

    refs: ClassVar[tuple[Ref, ...]] = ()


@dataclass(slots=True)
class Set(_Leaf):
    kind: Literal["set"] = field(default="set", kw_only=True)
    id: Name
    variable: Name
    value: Value
    add: StrictBool = False

    @property
    def refs(self) -> tuple[Ref, ...]:
        return _refs_among(self.value, Ref("variable", self.variable) if self.add else None)


@dataclass(slots=True)
class Ask(_Leaf):
    """A select if it has options, otherwise a form with one field."""

    kind: Literal["ask"] = field(default="ask", kw_only=True)
    id: Name
    options: tuple[StrictStr, ...] = ()

    refs: ClassVar[tuple[Ref, ...]] = ()


@dataclass(slots=True)
class Interview:
    kind: Literal["interview"] = field(default="interview", kw_only=True)
    id: Name
    body: tuple[Ask, ...]

    refs: ClassVar[tuple[Ref, ...]] = ()

    @property
    def blocks(self) -> "tuple[Block, ...]":
        return (self.body,)

    def with_blocks(self, blocks: "Sequence[Block]") -> Self:
        return replace(self, body=cast("tuple[Ask, ...]", blocks[0]))


@dataclass(slots=True)
class If:
    kind: Literal["if"] = field(default="if", kw_only=True)
    id: Name
    condition: Condition
    then: "Block"
    otherwise: "Block" = ()

    @property
    def refs(self) -> tuple[Ref, ...]:
        return (self.condition.ref,)

    @property
    def blocks(self) -> "tuple[Block, ...]":
        return (self.then, self.otherwise)

    def with_blocks(self, blocks: "Sequence[Block]") -> Self:
        return replace(self, then=blocks[0], otherwise=blocks[1])


@dataclass(slots=True)
class ForEach:
    kind: Literal["for_each"] = field(default="for_each", kw_only=True)
    id: Name
    items: Value
    body: "Block"
    concurrent: StrictBool = False
    result: Ref | None = None
    collect: StrictBool = False

    @property
    def refs(self) -> tuple[Ref, ...]:
        return _refs_among(self.items, self.result)

    @property
    def blocks(self) -> "tuple[Block, ...]":
        return (self.body,)

    def with_blocks(self, blocks: "Sequence[Block]") -> Self:
        return replace(self, body=blocks[0])


@dataclass(slots=True)
class Repeat:
    kind: Literal["repeat"] = field(default="repeat", kw_only=True)
    id: Name
    limit: Annotated[StrictInt, Field(ge=1), WHOLE]
    body: "Block"
    until: Condition | None = None
    result: Ref | None = None

    @property
    def refs(self) -> tuple[Ref, ...]:
        return _refs_among(self.until.ref if self.until else None, self.result)

    @property
    def blocks(self) -> "tuple[Block, ...]":
        return (self.body,)

    def with_blocks(self, blocks: "Sequence[Block]") -> Self:
        return replace(self, body=blocks[0])


@dataclass(slots=True)
class Stop(_Leaf):
    kind: Literal["stop"] = field(default="stop", kw_only=True)
    id: Name

    refs: ClassVar[tuple[Ref, ...]] = ()


@dataclass(slots=True)
class Parallel:
    kind: Literal["parallel"] = field(default="parallel", kw_only=True)
    id: Name
    branches: "tuple[Block, ...]"

    refs: ClassVar[tuple[Ref, ...]] = ()

    @property
    def blocks(self) -> "tuple[Block, ...]":
        return self.branches

    def with_blocks(self, blocks: "Sequence[Block]") -> Self:
        return replace(self, branches=tuple(blocks))


@dataclass(slots=True)
class Call(_Leaf):
    kind: Literal["call"] = field(default="call", kw_only=True)
    id: Name
    workflow: Name
    input: Value

    @property
    def refs(self) -> tuple[Ref, ...]:
        return _refs_among(self.input)


@dataclass(slots=True)
class Fail(_Leaf):
    kind: Literal["fail"] = field(default="fail", kw_only=True)
    id: Name
    caught: StrictBool = False

    refs: ClassVar[tuple[Ref, ...]] = ()


@dataclass(slots=True)
class Attempt:
    kind: Literal["attempt"] = field(default="attempt", kw_only=True)
    id: Name
    body: "Block"

    refs: ClassVar[tuple[Ref, ...]] = ()

    @property
    def blocks(self) -> "tuple[Block, ...]":
        return (self.body,)

    def with_blocks(self, blocks: "Sequence[Block]") -> Self:
        return replace(self, body=blocks[0])


ToolSteps: TypeAlias = tuple[Annotated[Ask | Task, Field(discriminator="kind")], ...]


@dataclass(slots=True)
class ToolCall:
    body: ToolSteps = ()
    approval: ToolSteps = ()
    """No step, or one that decides whether the body runs."""

    @property
    def steps(self) -> ToolSteps:
        return self.approval + self.body

    @property
    def id(self) -> str:
        return self.steps[0].id


@dataclass(slots=True)
class ModelTurn:
    model: tuple[Task, ...] = ()
    calls: tuple[ToolCall, ...] = ()


@dataclass(slots=True)
class Agent:
    kind: Literal["agent"] = field(default="agent", kw_only=True)
    id: Name
    turns: tuple[ModelTurn, ...]
    reorder: StrictBool = False

    refs: ClassVar[tuple[Ref, ...]] = ()

    @property
    def calls(self) -> list[ToolCall]:
        return [call for turn in self.turns for call in turn.calls]

    @property
    def blocks(self) -> "tuple[Block, ...]":
        blocks: list[Block] = []
        for turn in self.turns:
            blocks += (turn.model, *(part for call in turn.calls for part in (call.approval, call.body)))
        return tuple(blocks)

    def with_blocks(self, blocks: "Sequence[Block]") -> Self:
        take = iter(cast("Sequence[tuple[Task, ...]]", blocks)).__next__
        turns = [
            ModelTurn(take(), tuple([ToolCall(approval=take(), body=take()) for _ in turn.calls]))
            for turn in self.turns
        ]
        return replace(self, turns=tuple(turns))


Step: TypeAlias = Annotated[
    Task | Reply | Set | Ask | Interview | If | ForEach | Repeat | Stop | Parallel | Call | Fail | Attempt | Agent,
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

    def called_by(self, call: Call) -> Subworkflow:
        return next(called for called in self.subworkflows if called.name == call.workflow)

    @property
    def size(self) -> int:
        return sum(1 for _ in self.steps())


def walk(block: Block) -> Iterator[Step]:
    """The steps of a block at every depth, parents first."""
    for step in block:
        yield step
        for inner in step.blocks:
            yield from walk(inner)
