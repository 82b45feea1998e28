"""One container directly inside another, for every pair of them, with a write, a pause and a read at each level.

Chance alone seldom gives a particular pair together with the state that shows what goes wrong between the two.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Final, TypeAlias

from loopcheck_strategies.builder import Builder, KnownRef
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.makers import leaves
from loopcheck_strategies.makers.long_loops import call_of, has, reader
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import (
    Attempt,
    Block,
    Call,
    Condition,
    Const,
    ForEach,
    If,
    Parallel,
    Ref,
    Repeat,
    Task,
)

_Inside: TypeAlias = Callable[[], Block]
_Layer: TypeAlias = Callable[[Builder, _Inside], Block]
"""Gives () if the engine lacks the container here."""


def _for_each(builder: Builder, inside: _Inside, *, concurrent: bool = False) -> Block:
    if concurrent and "concurrent" not in builder.scope.allowed:
        return ()
    step = ForEach(builder.step_id("each"), Const(builder.lanes(2) if concurrent else builder.items(2)), (), concurrent)
    step.collect = has(builder, "collect", 0.5)
    uses: dict[Feature, bool] = {"for_each": True, "concurrent": concurrent, "collect": step.collect}
    outer = builder.enter(*filter(uses.get, uses), may_stop=not concurrent, runs=2)
    builder.scope.visible.append(KnownRef(Ref("item", step.id)))
    if concurrent:
        builder.scope.writable = []
    step.body, latest = inside(), builder.scope.visible[-2].ref
    builder.scope = outer
    if step.collect:
        step.result = latest
        outer.visible.append(KnownRef(Ref("output", step.id)))
    return (step,)


def _repeat(builder: Builder, inside: _Inside) -> Block:
    if "repeat" not in builder.scope.allowed:
        return ()
    step_id, outer = builder.step_id("repeat"), builder.enter("repeat", may_stop=True, runs=2)
    body, builder.scope = inside(), outer
    return (Repeat(step_id, 2, body),)


def _parallel(builder: Builder, inside: _Inside) -> Block:
    """Beside a call stands another call of the same sub-workflow."""
    if "parallel" not in builder.scope.allowed:
        return ()
    step_id, outer = builder.step_id("parallel"), builder.enter("parallel")
    body, made = inside(), builder.scope.visible[len(outer.visible) :]
    twins = tuple(
        Call(builder.step_id("call"), step.workflow, Const("twin")) for step in body if isinstance(step, Call)
    )
    builder.scope.visible = []
    sibling = twins + leaves.ask(builder, 1) + reader(builder)
    outer.visible += made + builder.scope.visible
    builder.scope = outer
    return (Parallel(step_id, (body, sibling) if builder.choices.chance(0.5) else (sibling, body)),)


def _call(builder: Builder, inside: _Inside) -> Block:
    if "call" not in builder.scope.allowed:
        return ()
    variables: dict[str, Json] = {}

    def with_a_variable() -> Block:
        if "set" in builder.scope.allowed:
            variables.update(builder.declare_variable(number_odds=0.6))
        return inside()

    steps = call_of(builder, builder.value(), with_a_variable)
    builder.subworkflows[-1].variables = variables
    return steps


def _attempt(builder: Builder, inside: _Inside, *, fails: bool) -> Block:
    if "attempt" not in builder.scope.allowed:
        return ()
    step_id, outer = builder.step_id("attempt"), builder.enter("attempt")
    body = inside() + (leaves.fail(builder, 1) if fails else ())
    builder.scope = outer
    return (Attempt(step_id, body),)


def _branch(builder: Builder, inside: _Inside) -> Block:
    """The value that it tests has been through a pause, and may be spelt otherwise than the condition's."""
    if "if" not in builder.scope.allowed:
        return ()
    equals = builder.choices.pick((0, 1, 2))
    value = float(equals) if has(builder, "two-number-types", 0.6) else equals
    source = Task(builder.step_id("task"), output=Const(value))
    pause = leaves.ask(builder, 1)
    step_id, outer = builder.step_id("if"), builder.enter("if")
    body, builder.scope = inside(), outer
    holds = builder.choices.chance(0.7)
    condition = Condition(Ref("output", source.id), equals if holds else equals + 1)
    return source, *pause, If(step_id, condition, *((body, ()) if holds else ((), body)))


_LAYERS: Final[tuple[_Layer, ...]] = (
    _for_each,
    partial(_for_each, concurrent=True),
    _repeat,
    _parallel,
    _call,
    partial(_attempt, fails=False),
    partial(_attempt, fails=True),
    _branch,
)


def _level(builder: Builder, layers: Sequence[_Layer]) -> Block:
    before = (leaves.stop(builder, 1) if has(builder, "stop", 0.2) else ()) + leaves.set_variable(builder, 1)
    if not layers:
        steps = before + leaves.ask(builder, 1) + reader(builder) + leaves.set_variable(builder, 1)
        return steps + (leaves.fail(builder, 1) if has(builder, "fail", 0.25) else ())
    inside = partial(_level, builder, layers[1:])
    middle = layers[0](builder, inside) or inside()
    pause = leaves.ask(builder, 1) if builder.choices.chance(0.3) else ()
    return before + middle + pause + reader(builder)


def _stack(pair: Sequence[_Layer], builder: Builder, count: int) -> Block:
    third = (builder.choices.pick(_LAYERS),) if builder.choices.chance(0.3) else ()
    return _level(builder, (*third, *pair))


PAIRS: Final = tuple(partial(_stack, pair) for pair in product(_LAYERS, repeat=2))
