"""Makers of steps that hold others."""

from loopcheck_strategies.builder import Builder, KnownRef, describe
from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.makers import leaves
from loopcheck_strategies.support import features_within
from loopcheck_strategies.workflow import (
    Attempt,
    Block,
    Call,
    Condition,
    Const,
    ForEach,
    If,
    Interview,
    Parallel,
    Ref,
    Repeat,
    Subworkflow,
)

_MANY_LANES = 6  # more than engines usually run at once


def _inner_size(builder: Builder, room: int, least: int = 1) -> int:
    """The larger of two draws, so that containers usually have room for others."""
    spread = room - least
    return least + max(builder.choices.below(spread), builder.choices.below(min(spread, 6)))


def _body(builder: Builder, size: int) -> Block:
    """Most bodies pause, themselves or in a container of their own."""
    choices = builder.choices
    if size > 2 and choices.chance(0.55 if builder.scope.depth == 1 else 0.2):
        return builder.block(size, Builder.container if choices.chance(0.6) else loop)
    return builder.block(size, None if choices.chance(0.15) else leaves.pause)


def interview(builder: Builder, room: int) -> Block:
    step_id = builder.step_id("interview")
    count = 2 + builder.choices.below(min(room - 2, 2))
    return (Interview(step_id, tuple(ask for _ in range(count) for ask in leaves.ask(builder, 1))),)


def branch(builder: Builder, room: int) -> Block:
    choices = builder.choices
    counters = [known for known in builder.scope.writable if known.shape == "number"]
    # An engine that decides again on resume shows only if the arm has changed what was tested before it pauses.
    changed = choices.pick(counters) if counters and room > 2 and choices.chance(0.5) else None
    condition = Condition(changed.ref, builder.initial[changed.ref.name]) if changed else builder.condition()
    if condition is None:
        return ()
    step_id = builder.step_id("if")
    least = 2 if changed else 1
    size = max(least, 1 + choices.below(min(room - 1, 5)))
    otherwise = choices.below(size - least + 1)
    arms = []
    for arm_size in (size - otherwise, otherwise):
        outer = builder.enter("if", may_stop=builder.scope.may_stop)
        write = leaves.write_to(builder, changed) if changed and arm_size > 1 and "set" in builder.scope.allowed else ()
        pauses = write or (arm_size and choices.chance(0.5))
        arms.append(write + builder.block(arm_size - len(write), leaves.ask if pauses else None))
        builder.scope = outer
    return (If(step_id, condition, *arms),)


def loop(builder: Builder, room: int) -> Block:
    allowed = builder.scope.allowed
    if room < 2 or not builder.may_nest:
        return ()
    # A list that the body could overwrite is too good a chance to pass over.
    has_list = any(known.shape == "list" for known in builder.scope.writable)
    if "repeat" in allowed and builder.choices.chance(0.2 if has_list else 0.5 if builder.scope.depth else 0.8):
        return repeat(builder, room)
    return for_each(builder, room) if "for_each" in allowed else ()


def for_each(builder: Builder, room: int) -> Block:
    choices, allowed = builder.choices, builder.scope.allowed
    step = ForEach(builder.step_id("each"), Const([]), ())
    containers: list[Feature] = ["for_each"]
    item, count = KnownRef(Ref("item", step.id)), builder.passes()
    lists = [known for known in builder.scope.visible if known.shape == "list"] if "dynamic-items" in allowed else ()
    if "concurrent" in allowed and choices.chance(0.3 if lists else 0.6):
        count = _MANY_LANES if builder.scope.runs == 1 and choices.chance(0.06) else max(count, 2)
        lanes = builder.lanes(count)
        step.concurrent, step.items, item = True, Const(lanes), describe(item.ref, lanes)
        containers.append("concurrent")
    elif lists and choices.chance(0.8):
        step.items, count = choices.pick(lists).ref, 2
        containers.append("dynamic-items")
    elif "empty-loop" in allowed and choices.chance(0.05):
        count = 0
    else:
        items = builder.items(count)
        step.items, item = Const(items), describe(item.ref, items)
    if "collect" in allowed and choices.chance(0.8 if step.concurrent else 0.4):
        step.collect = True
        containers.append("collect")
    elif "last-result" in allowed and count and not step.concurrent and choices.chance(0.8):
        containers.append("last-result")

    outer = builder.enter(*containers, may_stop=not step.concurrent, runs=count or 1)
    inner = builder.scope
    if step.concurrent:
        inner.writable = []
    inner.visible.append(item)
    if "index" in allowed:
        inner.visible.append(KnownRef(Ref("index", step.id), "number", range(count or 1)))
    step.body = _body(builder, _inner_size(builder, room))
    builder.scope = outer
    if step.collect or "last-result" in containers:
        candidates = inner.visible[len(outer.visible) :]
        if step.collect and "mixed-items" not in allowed:
            candidates = [known for known in candidates if known.shape != "any"] or [item]
        step.result = choices.pick(candidates).ref
        outer.visible.append(KnownRef(Ref("output", step.id), "list" if step.collect and count else "any"))
    return (step,)


def repeat(builder: Builder, room: int) -> Block:
    choices, allowed = builder.choices, builder.scope.allowed
    step = Repeat(builder.step_id("repeat"), builder.passes(), ())
    has_result = "last-result" in allowed and choices.chance(0.6)
    containers: tuple[Feature, ...] = ("repeat", "last-result") if has_result else ("repeat",)
    outer = builder.enter(*containers, may_stop=True, runs=step.limit)
    if "repeat-index" in allowed:
        builder.scope.visible.append(KnownRef(Ref("index", step.id), "number", range(step.limit)))
    step.body = _body(builder, _inner_size(builder, room))
    if choices.chance(0.4):
        step.until = builder.condition()
    own = builder.scope.visible[len(outer.visible) :]
    builder.scope = outer
    candidates = outer.writable if outer.writable and choices.chance(0.25) else own
    if has_result and candidates:
        step.result = choices.pick(candidates).ref
        outer.visible.append(KnownRef(Ref("output", step.id)))
    return (step,)


def parallel(builder: Builder, room: int) -> Block:
    choices, outer = builder.choices, builder.scope
    step_id = builder.step_id("parallel")
    size = _inner_size(builder, room, least=2)
    sizes = [1] * (3 if size > 2 and choices.chance(0.25) else 2)
    for _ in range(size - len(sizes)):
        sizes[choices.below(len(sizes))] += 1
    # Branches that call one sub-workflow share its node ids, which engines confuse.
    all_call = "call" in outer.allowed and size > 3 and choices.chance(0.35)
    if all_call:
        sizes = [size - 1, 1]
    owners = {known.ref: choices.below(len(sizes)) for known in outer.writable}
    branches, outputs = [], []
    for number, branch_size in enumerate(sizes):
        builder.enter("parallel")
        inner = builder.scope
        inner.visible = [known for known in outer.visible if owners.get(known.ref, number) == number]
        inner.writable = [known for known in outer.writable if owners[known.ref] == number]
        inherited = len(inner.visible)
        branches.append(
            builder.block(branch_size, call) if all_call and "call" in inner.allowed else _body(builder, branch_size)
        )
        outputs += inner.visible[inherited:]
        builder.scope = outer
    outer.visible += outputs
    return (Parallel(step_id, tuple(branches)),)


def call(builder: Builder, room: int) -> Block:
    argument = builder.value()
    outer = builder.enter("call")
    reused = _reusable(builder) if room == 1 or builder.choices.chance(0.6) else None
    if not reused and room == 1:
        builder.scope = outer
        return ()
    step_id = builder.step_id("call")
    called = reused or _subworkflow(builder, _inner_size(builder, room))
    builder.scope = outer
    if called.result:
        outer.visible.append(KnownRef(Ref("output", step_id)))
    return (Call(step_id, called.name, argument),)


def _reusable(builder: Builder) -> Subworkflow | None:
    if not builder.subworkflows:
        return None
    candidate = builder.choices.pick(builder.subworkflows[-2:])
    return candidate if features_within(builder.subworkflows)[candidate.name] <= builder.scope.allowed else None


def _subworkflow(builder: Builder, size: int) -> Subworkflow:
    name, scope = builder.name("sub"), builder.scope
    scope.visible, scope.writable = [KnownRef(Ref("input", name))], []
    variables = builder.declare_variables()
    sub = Subworkflow(name, _body(builder, size), variables)
    if "call-result" in scope.allowed and builder.choices.chance(0.7):
        sub.result = builder.recent(scope.visible).ref
    builder.subworkflows.append(sub)
    return sub


def attempt(builder: Builder, room: int) -> Block:
    step_id = builder.step_id("attempt")
    size = _inner_size(builder, room)
    outer = builder.enter("attempt")
    if size > 1 and builder.choices.chance(0.8):
        body = _body(builder, size - 1) + leaves.fail(builder, 1)
    else:
        body = _body(builder, size)
    builder.scope = outer
    return (Attempt(step_id, body),)
