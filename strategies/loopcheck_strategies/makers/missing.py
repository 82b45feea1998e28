"""Makers of steps that meet a missing value. Few steps may read one, so it never enters the builder's scope."""

from loopcheck_strategies.builder import Builder
from loopcheck_strategies.makers import leaves
from loopcheck_strategies.workflow import Block, Condition, Const, ForEach, If, Ref, Set, Task

_LOOP_AND_READER = 4
_VARIABLE_STEPS = 3


def skipped_result(builder: Builder, room: int) -> Block:
    """A loop whose result only one iteration makes, and a task that reads it, directly or through a variable."""
    choices, outer = builder.choices, builder.scope
    if outer.runs > 1 or not builder.may_nest or "for_each" not in outer.allowed:
        return ()
    variables = [known.ref for known in outer.writable if {"set", "retyping", "ask"} <= outer.allowed]
    spare = room - _LOOP_AND_READER
    copies = bool(variables) and spare >= _VARIABLE_STEPS and choices.chance(0.7)
    loop = _loop(builder, min(spare - copies * _VARIABLE_STEPS, 3))
    if loop is None:
        return ()
    result = Ref("output", loop.id)
    if not copies:
        return loop, Task(builder.step_id("task"), (result,))
    variable = choices.pick(variables)
    return (
        loop,
        Set(builder.step_id("set"), variable.name, result),
        *leaves.ask(builder, 1),
        Task(builder.step_id("task"), (variable,)),
        Set(builder.step_id("set"), variable.name, Const(builder.initial[variable.name])),
    )


def _loop(builder: Builder, size: int) -> ForEach | None:
    """`size` steps follow the `if` in its body."""
    outer = builder.enter("for_each", "last-result", "skipped-result", runs=2)
    loop = None
    if "if" in builder.scope.allowed and builder.may_nest:
        loop = ForEach(builder.step_id("each"), Const(builder.items(2)), ())
        condition = Condition(Ref("index", loop.id), int(builder.choices.chance(0.2)))
        if_id, task = builder.step_id("if"), Task(builder.step_id("task"), (), Const(builder.constant()))
        loop.body = (If(if_id, condition, (task,), ()), *builder.block(size, leaves.pause))
        loop.result = Ref("output", task.id)
    builder.scope = outer
    return loop
