"""The dispatch workloads, as the peers run them: steps that share a state with the counter `n`.

`workflows.py` has the same shapes in FastGPT's format. Every contender is checked against the same `sees` and `ends`.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final, Literal, NamedTuple, TypeAlias

from benchmarks.work import BODY_NODES, ITERATIONS, NODES, Work, bump, dispatching

State: TypeAlias = dict[str, Any]

END: Final = "end"
OUTER_STRIDE: Final = 50
JOIN_WIDTH: Final = 48
JOIN_ITERATIONS: Final = NODES // (JOIN_WIDTH + 2)
JOIN_LIMIT: Final = 3 * JOIN_ITERATIONS


class Step(NamedTuple):
    name: str
    does: Literal["bump", "add", "text", "text and add"]
    then: tuple[str, ...]
    choose: Callable[[int], str] | None = None
    """Picks one of `then` by the counter, after the step."""
    reads: str = "n"
    writes: str = "n"


class Shape(NamedTuple):
    steps: list[Step]
    sees: Sequence[int]
    """What the calls of `bump` must be given, in order."""
    ends: State

    @property
    def first_state(self) -> State:
        return {"n": 0, "who": "Ada"}

    def checked(self, run: Callable[[], State]) -> Work:
        state = run()
        assert {key: state[key] for key in self.ends} == self.ends, "the result is wrong"
        return dispatching(run, self.sees)


def _line(prefix: str, length: int, after: str, does: Literal["bump", "add", "text"] = "bump") -> list[Step]:
    names = [*(f"{prefix}{number}" for number in range(length)), after]
    return [Step(names[number], does, (names[number + 1],)) for number in range(length)]


def _until(limit: int, last: Step, first: str) -> Step:
    return last._replace(then=(first, END), choose=lambda n: first if n < limit else END)


def _loop(does: Literal["bump", "add"]) -> list[Step]:
    *steps, last = _line("node", BODY_NODES, END, does)
    return [*steps, _until(NODES, last, "node0")]


def _branches() -> list[Step]:
    half = NODES // 2
    first = Step("first", "bump", ("high0", "low0"), lambda n: "high0" if n > half else "low0")
    join, last = _line("join", 2, END)
    return [first, *_line("high", 2, "join0"), *_line("low", 2, "join0"), join, _until(NODES, last, "first")]


def _nested() -> list[Step]:
    *inner, last = _line("inner", BODY_NODES, END)
    test = last._replace(
        then=("inner0", "outer0", END),
        choose=lambda n: "inner0" if n % OUTER_STRIDE else "outer0" if n < NODES else END,
    )
    return [*_line("outer", BODY_NODES, "inner0"), *inner, test]


def _wide_join() -> list[Step]:
    """The arms run in a line, which spares a peer the join and is the order in which the reference engine runs them."""
    arms = [arm._replace(writes=arm.name) for arm in _line("arm", JOIN_WIDTH, "join")]
    return [Step("fork", "bump", ("arm0",)), *arms, _until(JOIN_LIMIT, Step("join", "bump", (), reads="arm0"), "fork")]


def _templates() -> list[Step]:
    *steps, last = [step._replace(writes=step.name) for step in _line("text", BODY_NODES, END, "text")]
    return [*steps, _until(ITERATIONS, last._replace(does="text and add"), "text0")]


_JOIN_SEES: Final = [n + step for n in range(0, JOIN_LIMIT, 3) for step in (0, *[1] * JOIN_WIDTH, 2)]
_LAST_TEXTS: Final = {f"text{number}": f"Item {ITERATIONS - 1} is for Ada." for number in range(BODY_NODES)}

SHAPES: Final = {
    "loop": Shape(_loop("bump"), range(NODES), {"n": NODES}),
    "branches": Shape(_branches(), range(NODES), {"n": NODES}),
    "nested loops": Shape(_nested(), range(NODES), {"n": NODES}),
    "wide join": Shape(_wide_join(), _JOIN_SEES, {"n": JOIN_LIMIT}),
    "templates": Shape(_templates(), (), {"n": ITERATIONS, **_LAST_TEXTS}),
    "variable updates": Shape(_loop("add"), (), {"n": NODES}),
}


def updates_of(step: Step) -> Callable[[Any], State]:
    """A step as a function from the state to its changes, for a peer that is too slow for one more call to matter."""
    reads, writes = step.reads, step.writes
    bodies: dict[str, Callable[[Any], State]] = {
        "bump": lambda state: {writes: bump(state[reads])},
        "add": lambda state: {"n": state["n"] + 1},
        "text": lambda state: {writes: f"Item {state['n']} is for {state['who']}."},
        "text and add": lambda state: {writes: f"Item {state['n']} is for {state['who']}.", "n": state["n"] + 1},
    }
    return bodies[step.does]
