"""Loops of any length with a short body, which hands each item and answer on through every role that a value has."""

from collections.abc import Callable
from typing import Final

from loopcheck_strategies.builder import Builder, KnownRef
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.makers import leaves
from loopcheck_strategies.workflow import (
    Attempt,
    Block,
    Call,
    Condition,
    Const,
    ForEach,
    If,
    Ref,
    Repeat,
    Set,
    Subworkflow,
    Task,
    Value,
)

_SHORT: Final = 9
"""Under this many passes a body has more steps, and over `_DEAR` fewer."""
_DEAR: Final = 100


def has(builder: Builder, feature: Feature, odds: float) -> bool:
    return feature in builder.scope.allowed and builder.choices.chance(odds)


def reader(builder: Builder, echoed: Ref | None = None) -> Block:
    """A task that reads all that is in scope."""
    visible = builder.scope.visible
    reads = tuple(known.ref for known in visible)
    step = Task(builder.step_id("task"), reads, echoed or Const(builder.constant()), builder.points())
    visible.append(KnownRef(Ref("output", step.id)))
    return (step,)


def call_of(builder: Builder, argument: Value, make_body: Callable[[], Block]) -> Block:
    """A call of a new sub-workflow, whose result is the last thing that its body makes."""
    step_id, name = builder.step_id("call"), builder.name("sub")
    outer = builder.enter("call")
    inner = builder.scope
    inner.visible, inner.writable = [KnownRef(Ref("input", name))], []
    sub = Subworkflow(name, make_body())
    builder.scope = outer
    if "call-result" in inner.allowed:
        sub.result = inner.visible[-1].ref
        outer.visible.append(KnownRef(Ref("output", step_id)))
    builder.subworkflows.append(sub)
    return (Call(step_id, name, argument),)


def long_loop(builder: Builder, count: int, *, asks: bool, concurrent: bool = False, calls: bool = False) -> Block:
    """With `asks` every pass pauses, and otherwise at most one of the last. With `calls` every pass calls."""
    concurrent = concurrent and "concurrent" in builder.scope.allowed
    if not (concurrent or calls) and count >= _SHORT and has(builder, "repeat", 0.25):
        return _long_repeat(builder, count, asks=asks)
    step = ForEach(builder.step_id("each"), Const(builder.lanes(count) if concurrent else builder.items(count)), ())
    containers: list[Feature] = ["for_each", "concurrent"] if concurrent else ["for_each"]
    before: Block = ()
    if not concurrent and has(builder, "dynamic-items", 0.3):
        before = (Task(builder.step_id("task"), output=step.items),)
        step.items = Ref("output", before[0].id)
        containers.append("dynamic-items")
    if has(builder, "collect", 0.85):
        containers.append("collect")
    elif not concurrent and has(builder, "last-result", 0.8):
        containers.append("last-result")
    step.concurrent, step.collect = concurrent, "collect" in containers
    outer = builder.enter(*containers, runs=count)
    inner, item = builder.scope, Ref("item", step.id)
    if concurrent:
        inner.writable = []
    index = Ref("index", step.id) if "index" in inner.allowed else None
    inner.visible += map(KnownRef, filter(None, (index, item)))
    step.body = _body(builder, count, item, index, asks=asks, calls=calls)
    builder.scope = outer
    if step.collect or "last-result" in containers:
        step.result = inner.visible[-1].ref if "mixed-items" in inner.allowed or not step.collect else item
        outer.visible.append(KnownRef(Ref("output", step.id)))
    return (*before, step)


def _long_repeat(builder: Builder, count: int, *, asks: bool) -> Block:
    step = Repeat(builder.step_id("repeat"), count, ())
    has_result = has(builder, "last-result", 0.7)
    containers: tuple[Feature, ...] = ("repeat", "last-result") if has_result else ("repeat",)
    outer = builder.enter(*containers, runs=count)
    inner = builder.scope
    index = Ref("index", step.id) if "repeat-index" in inner.allowed else None
    if index:
        inner.visible.append(KnownRef(index))
        if builder.choices.chance(0.3):
            step.limit, step.until = count + 3, Condition(index, count - 1)
    step.body = _body(builder, count, index, index, asks=asks)
    builder.scope = outer
    if has_result and inner.visible:
        step.result = inner.visible[-1].ref
        outer.visible.append(KnownRef(Ref("output", step.id)))
    return (step,)


def _body(
    builder: Builder, count: int, item: Ref | None, index: Ref | None, *, asks: bool, calls: bool = False
) -> Block:
    odds = 0.3 if asks and count > _DEAR else 0.5
    steps = _extras(builder, item, odds)
    if not asks and index and has(builder, "if", 0.75):
        step_id, outer = builder.step_id("if"), builder.enter("if")
        builder.scope.runs = 1
        late = Condition(index, count - 1 - builder.choices.below(2))
        steps += (If(step_id, late, leaves.ask(builder, 1) + reader(builder)),)
        builder.scope = outer

    def ask_and_read(carried: Ref | None) -> Block:
        held = reader(builder, carried) if count < _SHORT else ()
        asked = leaves.ask(builder, 1, scripted=count) if asks else ()
        return (
            held
            + asked
            + reader(builder, Ref("output", asked[0].id) if asked and builder.choices.chance(0.6) else carried)
        )

    if has(builder, "call", 1.0 if calls else 0.8 if count < _SHORT else 0.0 if count > _DEAR else odds):
        argument = item or Const(builder.constant())
        steps += call_of(builder, argument, lambda: ask_and_read(builder.scope.visible[0].ref))
        return steps + (reader(builder, builder.scope.visible[-1].ref) if item and count < _SHORT else ())
    return steps + ask_and_read(item)


def _extras(builder: Builder, item: Ref | None, odds: float) -> Block:
    """Steps whose effects add up over the passes."""
    steps: Block = ()
    for target in builder.scope.writable[:2]:
        if target.shape == "number" and has(builder, "add", odds + 0.3):
            steps += leaves.write_to(builder, target)
        elif target.shape == "any" and item and "retyping" in builder.scope.allowed and has(builder, "set", odds + 0.3):
            steps += (Set(builder.step_id("set"), target.ref.name, item),)
    if has(builder, "reply", odds):
        steps += leaves.reply(builder, 1)
    if has(builder, "caught-fail", odds / 2):
        steps += leaves.caught_fail(builder, 1)
    elif "fail" in builder.scope.allowed and has(builder, "attempt", odds / 2):
        steps += (Attempt(builder.step_id("attempt"), leaves.fail(builder, 1)),)
    return steps


def grid(builder: Builder, count: int) -> Block:
    """A loop in a loop, with so many passes that indexes written side by side, as in 1 11 and 11 1, look the same."""
    step_id = builder.step_id("each")
    outer = builder.enter("for_each", runs=count)
    builder.scope.visible.append(KnownRef(Ref("item", step_id)))
    inner_id, middle = builder.step_id("each"), builder.enter("for_each", runs=count)
    builder.scope.visible.append(KnownRef(Ref("item", inner_id)))
    inner = ForEach(inner_id, Const(builder.items(count)), reader(builder))
    builder.scope = middle
    asked = leaves.ask(builder, 1)
    builder.scope = outer
    return (ForEach(step_id, Const(builder.items(count)), (inner, *asked)),)
