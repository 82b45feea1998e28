"""Makers of steps that hold no others."""

from typing import Final

from loopcheck_strategies.builder import Builder, KnownRef, describe
from loopcheck_strategies.values import Json, is_number
from loopcheck_strategies.workflow import Ask, Block, Const, Fail, Ref, Reply, Set, Stop, Task, Value

_OPTIONS: Final = (("yes", "no"), ("yes", "no", "later"), ("0", "false"))
_MAX_READS: Final = 6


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
    return (Task(step_id, reads, output, 1 + choices.below(9)),)


def ask(builder: Builder, room: int, options: tuple[str, ...] = ()) -> tuple[Ask, ...]:
    """With `options` it is a select of those."""
    choices, scope = builder.choices, builder.scope
    if "ask" not in scope.allowed:
        return ()
    step = Ask(builder.step_id("ask"))
    made = Ref("output", step.id)
    scripted = range(choices.below(min(scope.runs, 3) + 1))
    answers: list[Json]
    if options or ("select" in scope.allowed and choices.chance(0.4)):
        step.options = options or choices.pick(_OPTIONS)
        answers = [choices.pick(step.options) for _ in scripted]
        scope.visible.append(describe(made, step.options))
    else:
        answers = [builder.constant() for _ in scripted]
        scope.visible.append(KnownRef(made))
    if answers:
        builder.answers[step.id] = tuple(answers)
    return (step,)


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
        amount = Const(builder.choices.pick((1, 1, 0.5, -1)))
        return (Set(builder.step_id("set"), name, amount, add="add" in builder.scope.allowed),)
    value: Value
    if target.shape == "list":
        value = Const(builder.items(1 + builder.choices.below(3)))
    elif "retyping" in builder.scope.allowed:
        value = builder.value()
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
