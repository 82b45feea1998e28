"""Workflows that are large in one way and lean in all others, so that they pass a threshold at little cost.

Each makes values before a pause, and ends with a task that reads them all after it.
"""

from collections.abc import Callable
from functools import partial
from typing import Final, NamedTuple

from loopcheck_strategies.builder import Builder, KnownRef
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.makers import layers, leaves
from loopcheck_strategies.makers.long_loops import call_of, grid, has, long_loop, reader
from loopcheck_strategies.workflow import Attempt, Block, Const, ForEach, Interview, Parallel, Ref, Repeat, Task

_NESTING: Final[tuple[Feature, ...]] = ("for_each", "call", "repeat", "attempt")


class Plan(NamedTuple):
    make: Callable[[Builder, int], Block]
    least: int
    """The count is this or a little more."""
    theme_odds: float = 0.1
    """How often all its values are of one kind."""


def framed(builder: Builder, plan: Plan, count: int) -> Block:
    """What is made at the start stays out of sight until the end, so it is needed only long after its pause."""
    visible = builder.scope.visible
    inherited = len(visible)
    start = _source(builder) + (leaves.ask(builder, 1) if builder.choices.chance(0.5) else ())
    hidden, visible[inherited:] = visible[inherited:], []
    middle = plan.make(builder, count)
    visible += hidden
    return start + middle + leaves.ask(builder, 1) + reader(builder)


def _source(builder: Builder) -> Block:
    step = Task(builder.step_id("task"), output=Const(builder.constant()), points=builder.points())
    builder.scope.visible.append(KnownRef(Ref("output", step.id)))
    return (step,)


def _one_step(builder: Builder, ask_odds: float) -> Block:
    return (leaves.ask(builder, 1) if builder.choices.chance(ask_odds) else ()) or _source(builder)


def _variables(builder: Builder, count: int) -> Block:
    if "set" not in builder.scope.allowed:
        return _chain(builder, min(count, 40))
    while len(builder.variables) < count:
        builder.variables |= builder.declare_variable()
    writes = [step for _ in range(3) for step in leaves.set_variable(builder, 1)]
    return (*writes[:2], *leaves.ask(builder, 1), *writes[2:])


def _relay(builder: Builder, count: int) -> Block:
    """Not long at all: it takes a few values through every role. Variables hold more, at next to no cost."""
    for _ in range(count if "set" in builder.scope.allowed else 0):
        builder.variables |= builder.declare_variable()
    return long_loop(builder, count, asks=True)


def _chain(builder: Builder, count: int, ask_odds: float = 0.06) -> Block:
    steps: Block = ()
    extra = builder.choices.pick((leaves.reply, leaves.set_variable))
    may_add = extra is not leaves.reply or "reply" in builder.scope.allowed
    for _ in range(count):
        steps += _one_step(builder, ask_odds) + (extra(builder, 1) if may_add and builder.choices.chance(0.1) else ())
    return steps


def _questions(builder: Builder, count: int) -> Block:
    if not has(builder, "interview", 0.7):
        return _chain(builder, count, 1.0)
    step_id = builder.step_id("interview")
    return (Interview(step_id, tuple(ask for _ in range(count) for ask in leaves.ask(builder, 1))),)


def _options(builder: Builder, count: int) -> Block:
    if "select" not in builder.scope.allowed:
        return _chain(builder, 4, 0.5)
    return tuple(leaves.select(builder, count, lambda options: [builder.choices.pick(options[-2:])]) for _ in range(3))


def _branches(builder: Builder, count: int, ask_odds: float) -> Block:
    if "parallel" not in builder.scope.allowed:
        return _chain(builder, count, ask_odds)
    step_id, outer = builder.step_id("parallel"), builder.enter("parallel")
    branches = tuple(_one_step(builder, 1.0 if at == count - 1 else ask_odds) for at in range(count))
    if ask_odds > 0.5:  # one answer then opens several asks, so that their number also grows while they are listed
        first, *others = branches
        fan_out = Parallel(builder.step_id("parallel"), tuple(_one_step(builder, 1.0) for _ in range(3)))
        branches = (*others[: count // 2], (*first, fan_out), *others[count // 2 :])
    outer.visible[:], builder.scope = builder.scope.visible, outer
    return (Parallel(step_id, branches),)


def _nest(builder: Builder, depth: int, favourite: Feature | None = None) -> Block:
    """Containers within containers, mostly of one kind."""
    choices = builder.choices
    if not depth:
        return _source(builder) + leaves.ask(builder, 1) + reader(builder)
    kinds = [kind for kind in _NESTING if kind in builder.scope.allowed] or _NESTING[:1]
    kind: Feature = favourite if favourite and favourite in kinds and choices.chance(0.85) else choices.pick(kinds)
    inside = partial(_nest, builder, depth - 1, favourite or kind)
    if kind == "call":
        return call_of(builder, builder.value(), inside)
    step_id = builder.step_id("each" if kind == "for_each" else kind)
    passes = 2 if builder.scope.runs == 1 and choices.chance(0.2) else 1
    outer = builder.enter(kind, runs=passes)
    if kind == "for_each":
        builder.scope.visible.append(KnownRef(Ref("item", step_id)))
    body = inside()
    builder.scope = outer
    if kind == "for_each":
        return (ForEach(step_id, Const(builder.items(passes)), body),)
    return (Repeat(step_id, passes, body) if kind == "repeat" else Attempt(step_id, body),)


_asking = partial(long_loop, asks=True)
_quiet = partial(long_loop, asks=False)
_asking_lanes = partial(long_loop, asks=True, concurrent=True)
_quiet_lanes = partial(long_loop, asks=False, concurrent=True)
_RELAY: Final = Plan(_relay, 5)

# One row for each 30 cases of a campaign. The dearest plans come once, and late enough to spare a quick look.
ROTA: Final = (
    *(_RELAY, Plan(_asking, 11), Plan(_variables, 11), _RELAY, Plan(_quiet, 11)),
    *(_RELAY, Plan(_asking_lanes, 11), Plan(_nest, 9), _RELAY, Plan(partial(_quiet, calls=True), 33)),
    *(_RELAY, Plan(partial(_branches, ask_odds=0.9), 11), Plan(_options, 11), Plan(_chain, 33), Plan(_quiet, 101)),
    *(_RELAY, Plan(_asking, 33), Plan(_variables, 101), _RELAY, Plan(_quiet_lanes, 33)),
    *(_RELAY, Plan(_asking, 11), Plan(_nest, 5), Plan(_questions, 11), Plan(_quiet_lanes, 11)),
    *(_RELAY, Plan(_asking, 101), Plan(_variables, 33), _RELAY, Plan(_quiet, 33)),
    *(_RELAY, Plan(_asking, 17), Plan(_nest, 9), Plan(partial(_branches, ask_odds=0.1), 17), Plan(grid, 12)),
    *(_RELAY, Plan(_asking_lanes, 17), Plan(_options, 33), Plan(_quiet, 17), Plan(_quiet, 129)),
)

# A stride that shares no factor with their number spreads each outer container over the campaign.
NESTINGS: Final = tuple(Plan(layers.PAIRS[turn * 27 % len(layers.PAIRS)], 4, 0.55) for turn in range(len(layers.PAIRS)))
