"""Where a step stands, and so how it reads a value."""

from dataclasses import dataclass, replace

from loopcheck.adapters.langgraph.compiler.syntax import constant, listed, mapping
from loopcheck_strategies.analysis import forks
from loopcheck_strategies.workflow import Condition, Const, ForEach, Ref, Repeat, Set, Stop, Value

Update = dict[str, str]
"""An expression for each state key that is written."""


def channel(ref: Ref) -> str:
    return f"{ref.name}_{ref.source}"


def initial(variables: dict[str, object]) -> Update:
    return {f"{name}_variable": constant(start) for name, start in variables.items()}


@dataclass(frozen=True)
class Surroundings:
    """`lane` and `indexes` name state keys. A star marks a list that a caller has handed down."""

    lane: tuple[str, ...] = ()
    indexes: tuple[str, ...] = ()
    loop: str = ""
    forked: bool = False
    """Something may run beside this step and write to the same state."""
    function: str = ""
    """The node, task or entrypoint whose code this is, in the functional API."""
    loop_variables: tuple[str, ...] = ()
    """The keys that are that function's local variables, and not in its `state`."""
    wrapped: frozenset[str] = frozenset()
    """The keys whose values ride in a typed form."""

    def inside(self, loop: ForEach | Repeat) -> "Surroundings":
        if forks(loop):
            return replace(self, lane=(*self.lane, f"{loop.id}_item"), loop=loop.id, forked=True)
        return replace(self, indexes=(*self.indexes, f"{loop.id}_index"), loop=loop.id)

    def with_own_state(self, function: str = "") -> "Surroundings":
        return replace(self, forked=False, function=function, loop_variables=())

    def read(self, key: str) -> str:
        if key.startswith("*"):
            return f"*{self.read(key[1:])}"
        return key if key in self.loop_variables else self.unwrapped(key, f'state["{key}"]')

    def unwrapped(self, key: str, held: str) -> str:
        return f"unwrap({held})" if key in self.wrapped else held

    def read_or_missing(self, ref: Ref) -> str:
        key = channel(ref)
        return key if key in self.loop_variables else self.unwrapped(key, f'state.get("{key}", ...)')

    def value(self, source: Value) -> str:
        return constant(source.value) if isinstance(source, Const) else self.read(channel(source))

    def holds(self, condition: Condition) -> str:
        return f"{self.value(condition.ref)} == {constant(condition.equals)}"

    def state(self, more: Update | None = None) -> str:
        """All that a nested function or graph may read."""
        entries = {key: key for key in self.loop_variables} | (more or {})
        return mapping(entries, "state") if entries else "state"

    def label(self, step: str) -> str:
        parts = [*map(self.read, self.lane + self.indexes)]
        return listed([constant(step), *parts]) if parts else constant(step)

    def assignment(self, step: Set | Stop) -> Update:
        if isinstance(step, Stop):
            return {f"{self.loop}_stop": "True"}
        key, value = f"{step.variable}_variable", self.value(step.value)
        return {key: f"{self.read(key)} + {value}" if step.add else value}
