"""Makers of steps that hold no others."""

from collections.abc import Callable, Sequence
from typing import Final

from loopcheck_strategies.builder import Builder, KnownRef, describe
from loopcheck_strategies.values import Json, is_number, same
from loopcheck_strategies.workflow import Ask, Block, Const, Fail, Ref, Reply, Set, Stop, Task, Value

_OPTIONS: Final = (("yes", "no"), ("yes", "no", "later"), ("0", "false"))
_MAX_READS: Final = 6
# Their sums are exact, whether an engine adds in binary or in decimal.
_ODD_AMOUNTS: Final = (0, 0.125, 2**-7, -1000, 2**31)


def task(builder: Builder, room: int) -> tuple[Task, ...]:
    choices, scope = builder.choices, builder.scope
    read = scope.visible
    if len(read) > _MAX_READS:
        # Variables come first in a scope, and the freshest outputs last.
        read = [*read[:2], choices.pick(read[2:-3]), *read[-3:]]
    if read and choices.chance(0.15):
        read = [choices.pick(read)]
    step_id = builder.step_id("task")
    reads = tuple([known.ref for known in read])
    made = Ref("output", step_id)
    output: Value
    if read and choices.chance(0.3):
        echoed = builder.recent(read)
        output, known = echoed.ref, KnownRef(made, echoed.shape, echoed.samples)
    elif "dynamic-items" in scope.allowed and choices.chance(0.2):
        output, known = Const(builder.items(2)), KnownRef(made, "list")
    else:
        output, known = Const(builder.constant()), KnownRef(made)
    scope.visible.append(known)
    return (Task(step_id, reads, output, builder.points()),)


def ask(builder: Builder, room: int, scripted: int | None = None) -> tuple[Ask, ...]:
    """`scripted` is how many of its answers are chosen here. The script makes up the others."""
    choices, scope, supply = builder.choices, builder.scope, builder.supply
    if "ask" not in scope.allowed:
        return ()
    if scripted is None:
        most = min(scope.runs, 6)
        scripted = most if supply.spaces or supply.repeat_odds else choices.below(min(most, 3) + 1)
    if "select" in scope.allowed and choices.chance(0.25 if supply.spaces else 0.4):
        return (select(builder, 0, lambda options: [choices.pick(options) for _ in range(scripted)]),)
    step = Ask(builder.step_id("ask"))
    scope.visible.append(KnownRef(Ref("output", step.id)))
    if scripted:
        builder.answers[step.id] = tuple([builder.constant() for _ in range(scripted)])
    return (step,)


def select(builder: Builder, count: int, answer: Callable[[Sequence[str]], list[Json]]) -> Ask:
    """A select with `count` options, or with a few if that is 0."""
    choices, step = builder.choices, Ask(builder.step_id("ask"))
    if builder.wants_odd("odd-option"):
        step.options = tuple(builder.supply.labels(count or 2 + choices.below(3), builder.text))
    else:
        step.options = tuple(builder.text("option") for _ in range(count)) or choices.pick(_OPTIONS)
    if answers := answer(step.options):
        builder.answers[step.id] = tuple(answers)
    builder.scope.visible.append(describe(Ref("output", step.id), step.options))
    return step


def pause(builder: Builder, room: int) -> Block:
    """One ask or two, often between a step that makes a value and one that reads it."""
    choices = builder.choices
    if room == 1 or choices.chance(0.2):
        return ask(builder, room)
    steps: Block = ()
    if room > 2 and choices.chance(0.7):
        steps += (set_variable(builder, room) if choices.chance(0.7) else ()) or task(builder, room)
    steps += ask(builder, room)
    if room > len(steps) and choices.chance(0.4):
        steps += ask(builder, room)
    return steps + task(builder, room) if room > len(steps) and choices.chance(0.7) else steps


def reply(builder: Builder, room: int) -> Block:
    return (Reply(builder.step_id("reply")),)


def set_variable(builder: Builder, room: int) -> Block:
    if not (builder.scope.writable and "set" in builder.scope.allowed):
        return ()
    return write_to(builder, builder.choices.pick(builder.scope.writable))


def write_to(builder: Builder, target: KnownRef) -> Block:
    name = target.ref.name
    if target.shape == "number":
        amount = Const(builder.number((1, 1, 0.5, -1), _ODD_AMOUNTS))
        return (Set(builder.step_id("set"), name, amount, add="add" in builder.scope.allowed),)
    value: Value
    if target.shape == "list":
        value = Const(builder.items(1 + builder.choices.below(3)))
    elif "retyping" in builder.scope.allowed:
        # These look like no change at all to an engine that stores only what has changed.
        initial = builder.initial[name]
        quiet = [new for new in builder.supply.pool if (new is None or new == initial) and not same(new, initial)]
        value = Const(builder.choices.pick(quiet)) if quiet and builder.choices.chance(0.4) else builder.value()
    else:
        initial = builder.initial[name]
        shape = "text" if isinstance(initial, str) else "number" if is_number(initial) else None
        alike = [known for known in builder.scope.visible if known.shape == shape]
        value = (
            builder.recent(alike).ref
            if alike and builder.choices.chance(0.7)
            else Const(builder.constant_like(initial))
        )
    return (Set(builder.step_id("set"), name, value),)


def stop(builder: Builder, room: int) -> Block:
    return (Stop(builder.step_id("stop")),) if builder.scope.may_stop else ()


def fail(builder: Builder, room: int) -> Block:
    """Only last in a block, since what followed would never run."""
    return (Fail(builder.step_id("fail")),) if room == 1 and "fail" in builder.scope.allowed else ()


def caught_fail(builder: Builder, room: int) -> Block:
    return (Fail(builder.step_id("fail"), caught=True),)
