"""The maker of `agent` steps."""

from loopcheck_strategies.agents import APPROVE, EDIT, REJECT, results_of
from loopcheck_strategies.builder import Builder, KnownRef
from loopcheck_strategies.makers import leaves
from loopcheck_strategies.workflow import Agent, Ask, Block, ModelTurn, Ref, Task, ToolCall


def agent(builder: Builder, room: int) -> Block:
    choices = builder.choices
    end = builder.steps_made + room
    step_id = builder.step_id("agent")
    outer = builder.enter("agent")
    results: list[KnownRef] = []
    turns = []
    # One step is kept for the last turn, in which the model reads what the tools gave.
    for _ in range(choices.pick((1, 1, 2))):
        if end - builder.steps_made < 2:
            break
        model = _task(builder, results) if end - builder.steps_made > 3 and choices.chance(0.7) else ()
        works = choices.chance(0.6)
        calls = []
        for _ in range(choices.pick((1, 2, 2, 2, 3))):
            if (left := end - builder.steps_made - 1) > 0:
                calls.append(_call(builder, left, works=works))
        results += (KnownRef(ref) for call in calls for ref in results_of(call))
        turns.append(ModelTurn(model, tuple(calls)))
    turns.append(ModelTurn(_task(builder, results)))
    builder.scope = outer
    return (Agent(step_id, tuple(turns), reorder=choices.chance(0.5)),)


def _call(builder: Builder, room: int, *, works: bool) -> ToolCall:
    """With `works`, the tool usually has a task."""
    choices, scope = builder.choices, builder.scope
    scope.visible = []
    approval = _approval(builder) if {"approval", "select", "ask"} <= scope.allowed and choices.chance(0.5) else ()
    room -= len(approval)
    count = choices.pick((0, 0, 0, 1) if approval else (0, 1, 1, 2) if works else (1, 1, 1, 2))
    body: tuple[Ask | Task, ...] = tuple(ask for _ in range(min(count, room)) for ask in leaves.ask(builder, 1))
    if not (approval or body) or (works and len(body) < room and choices.chance(0.8)):
        body += _task(builder, scope.visible)
    return ToolCall(body, approval)


def _approval(builder: Builder) -> tuple[Ask, ...]:
    edits = (EDIT,) if "edited-call" in builder.scope.allowed else ()
    step = Ask(builder.step_id("ask"), (APPROVE, REJECT, *edits))
    builder.answers[step.id] = tuple([builder.choices.pick(step.options) for _ in range(min(builder.scope.runs, 3))])
    builder.scope.visible.append(KnownRef(Ref("output", step.id)))
    return (step,)


def _task(builder: Builder, visible: list[KnownRef]) -> tuple[Task, ...]:
    builder.scope.visible = visible.copy()
    return leaves.task(builder, 1)
