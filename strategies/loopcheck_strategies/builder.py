"""The state of a workflow under construction. Step makers, built in or plugged in, work through it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, Literal, TypeAlias

from loopcheck_strategies.capabilities import Feature, LabelKind
from loopcheck_strategies.declared import Count, conform
from loopcheck_strategies.names import Naming, usual
from loopcheck_strategies.supply import Supply, is_fair
from loopcheck_strategies.values import Json, json_type
from loopcheck_strategies.workflow import Block, Call, Condition, Const, Interview, Ref, Step, Subworkflow, Value

_MAX_RUNS: Final = 6
"""Loops shorten so that no step runs much more often than this."""
_BRINKS: Final = (-1, 9, 99, 255, 2**24, 2**31 - 1, 2**32 - 1)
"""Counters that are about to change their sign, gain a digit or overflow."""


@dataclass(slots=True)
class KnownRef:
    """A reference in scope, and what is certain about its value."""

    ref: Ref
    shape: Literal["any", "text", "number", "list"] = "any"
    samples: Sequence[Json] = ()
    """For text and numbers, values that it is likely to take. A `list` is never empty."""


@dataclass(slots=True)
class BuilderScope:
    visible: list[KnownRef]
    writable: list[KnownRef]
    allowed: frozenset[Feature]
    may_stop: bool = False
    runs: int = 1
    depth: int = 0


Make: TypeAlias = Callable[["Builder", int], Block]


@dataclass(frozen=True)
class StepMaker:
    """`make(builder, room)` returns steps that number at most `room` with all they contain, or () if none fit."""

    make: Make
    weight: Count = 1
    needs: frozenset[Feature] = frozenset()
    min_room: Count = 1

    def __post_init__(self) -> None:
        conform(self, StepMaker)


class Builder:
    def __init__(
        self,
        supply: Supply,
        features: frozenset[Feature],
        banned_inside: dict[Feature, frozenset[Feature]],
        makers: Sequence[StepMaker],
        max_depth: int,
        naming: Naming = usual,
    ) -> None:
        """`makers` holds each maker as many times as its weight."""
        self.choices = supply.choices
        self.supply = supply
        self.scope = BuilderScope([], [], features)
        self.answers: dict[str, tuple[Json, ...]] = {}
        self.subworkflows: list[Subworkflow] = []
        self.variables: dict[str, Json] = {}
        """Those of the main workflow."""
        self.initial: dict[str, Json] = {}
        self.steps_made = 0
        self._banned_inside = banned_inside
        self._makers = makers
        self._naming = naming
        self._max_depth = max_depth
        self._names_made = 0

    @property
    def may_nest(self) -> bool:
        return self.scope.depth < self._max_depth

    def step_id(self, word: str) -> str:
        """The id of a new step, which counts against the room."""
        self.steps_made += 1
        return self._named(word, self.steps_made)

    def name(self, word: str) -> str:
        """A unique name for a variable or a sub-workflow."""
        self._names_made += 1
        return self._named(word, self._names_made)

    def _named(self, word: str, count: int) -> str:
        names = self.supply.names
        names.append(usual(word, count) if self._naming is usual else self._naming(word, len(names) + 1))
        return names[-1]

    def text(self, word: str = "x") -> str:
        """A unique text."""
        self._names_made += 1
        return f"{word}{self._names_made}"

    def block(self, size: int, include: Make | None = None) -> Block:
        """About `size` steps in the current scope. `include` makes some of them, at a random place."""
        scope, choices, makers = self.scope, self.choices, self._makers
        task = makers[0].make
        end = self.steps_made + size
        include_at = self.steps_made + choices.below((size + 1) // 2) if include else end
        may_nest = self.may_nest
        steps: list[Step] = []
        while (room := end - self.steps_made) > 0:
            if include and self.steps_made >= include_at:
                make, include = include, None
            else:
                room -= include is not None
                maker = choices.pick(makers)
                fits = maker.min_room <= (room if may_nest else 1) and maker.needs <= scope.allowed
                make = maker.make if fits else task
            # What a container yields or writes shows only if something reads it afterwards.
            read_back = room > 4 and make != task
            steps += make(self, room - read_back) or task(self, room)
            if read_back and _is_container(steps[-1]) and choices.chance(0.8):
                steps += task(self, 1)
        return tuple(steps)

    def container(self, room: int) -> Block:
        """A step from any maker of containers that fits here, or ()."""
        allowed = self.scope.allowed
        fitting = [maker for maker in self._makers if 1 < maker.min_room <= room and maker.needs <= allowed]
        return self.choices.pick(fitting).make(self, room) if fitting and self.may_nest else ()

    def enter(self, *containers: Feature, may_stop: bool = False, runs: int = 1) -> BuilderScope:
        """Open the scope of a container's body, and return the outer one, which the caller puts back."""
        outer = self.scope
        allowed = outer.allowed
        for container in containers:
            if banned := self._banned_inside.get(container):
                allowed -= banned - {"stop"}
                may_stop = may_stop and "stop" not in banned
        self.scope = BuilderScope(
            outer.visible.copy(), outer.writable, allowed, may_stop, outer.runs * runs, outer.depth + 1
        )
        return outer

    def passes(self) -> int:
        """How many times a new loop should go round."""
        return min(self.choices.pick((1, 2, 2, 2, 2, 2, 2, 3)), _MAX_RUNS // self.scope.runs or 1)

    def constant(self) -> Json:
        """A value from the pools, an earlier one again, or a unique text."""
        return self.supply.value(self.text)

    def constant_like(self, model: Json) -> Json:
        """A value of the same JSON type."""
        value = self.supply.value(self.text, json_type(model))
        return value if json_type(value) is json_type(model) else model

    def lanes(self, count: int) -> list[str]:
        """The items of a concurrent loop."""
        if self.wants_odd("odd-lane"):
            return self.supply.labels(count, lambda: self.text("lane"), _is_lane)
        return [self.text("lane") for _ in range(count)]

    def wants_odd(self, label: LabelKind) -> bool:
        supply = self.supply
        return bool(supply.spaces) and label not in supply.capabilities.never_values and self.choices.chance(0.7)

    def points(self) -> int:
        if self.supply.spaces and self.choices.chance(0.1):
            return self.choices.pick((0, 0, 100, 256, 1001, 70_000))
        return 1 + self.choices.below(9)

    def number(self, usual: Sequence[Json], odd: Sequence[Json]) -> Json:
        """One of `usual` or, now and then in a case with odd values, of `odd`."""
        value = self.choices.pick(odd if self.supply.spaces and self.choices.chance(0.25) else usual)
        return value if is_fair(value, self.supply.capabilities) else usual[0]

    def items(self, count: int) -> list[Json]:
        if "mixed-items" in self.scope.allowed:
            return [self.constant() for _ in range(count)]
        first = self.constant()
        return [first, *(self.constant_like(first) for _ in range(count - 1))]

    def value(self) -> Value:
        """A constant or a reference in scope."""
        if self.scope.visible and self.choices.chance(0.5):
            return self.recent(self.scope.visible).ref
        return Const(self.constant())

    def recent(self, known: Sequence[KnownRef]) -> KnownRef:
        """One of them, most likely from the end."""
        return self.choices.pick(known[-2:] if self.choices.chance(0.6) else known)

    def condition(self) -> Condition | None:
        comparable = [known for known in self.scope.visible if known.samples]
        if not comparable:
            return None
        known = self.recent(comparable)
        return Condition(known.ref, self.choices.pick(known.samples))

    def declare_variables(self) -> dict[str, Json]:
        """Give the current workflow a few variables, and return their initial values."""
        variables: dict[str, Json] = {}
        for _ in range(1 + self.choices.below(2) if "set" in self.scope.allowed else 0):
            variables |= self.declare_variable(list_odds=0.5, number_odds=0.7)
        return variables

    def declare_variable(self, list_odds: float = 0.0, number_odds: float = 0.0) -> dict[str, Json]:
        allowed = self.scope.allowed
        known = KnownRef(Ref("variable", self.name("var")))
        initial: Json
        if "dynamic-items" in allowed and self.choices.chance(list_odds):
            known.shape, initial = "list", self.items(2)
        elif "add" in allowed and self.choices.chance(number_odds):
            known.shape, known.samples, initial = "number", (1, 0, 2), self.number((0, 0, 1), _BRINKS)
        else:
            initial = self.constant()
        self.initial[known.ref.name] = initial
        self.scope.visible.append(known)
        self.scope.writable.append(known)
        return {known.ref.name: initial}


def _is_lane(text: str) -> bool:
    """An adapter may have to spell out a lane through its engine's templates."""
    return bool(text) and "{{" not in text


def _is_container(step: Step) -> bool:
    """An interview is one step to an engine, though it holds asks."""
    return isinstance(step, Call) or (bool(step.blocks) and not isinstance(step, Interview))


def describe(ref: Ref, values: Sequence[Json]) -> KnownRef:
    """What is certain about a reference that takes only these values."""
    kinds = set(map(type, values))
    if kinds == {int}:
        return KnownRef(ref, "number", values)
    # Engines trim or expand some texts before they compare them.
    if kinds == {str} and "".join(values).isalnum() and all(values):
        return KnownRef(ref, "text", values)
    return KnownRef(ref)
