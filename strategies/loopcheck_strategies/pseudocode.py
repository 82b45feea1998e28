"""A workflow as a few lines that a person can read."""

from collections.abc import Iterator
from typing import NamedTuple, assert_never

from loopcheck_strategies.values import Json, show
from loopcheck_strategies.workflow import (
    Agent,
    Ask,
    Attempt,
    Block,
    Call,
    Condition,
    Const,
    Fail,
    ForEach,
    If,
    Interview,
    Parallel,
    Repeat,
    Reply,
    Set,
    Step,
    Stop,
    Task,
    ToolCall,
    Value,
    Workflow,
)


class Line(NamedTuple):
    depth: int
    text: str
    step: str | None = None


def pseudocode(workflow: Workflow) -> str:
    return "\n".join("    " * line.depth + line.text for line in lines(workflow))


def lines(workflow: Workflow) -> Iterator[Line]:
    for sub in workflow.subworkflows:
        yield Line(0, f"workflow {sub.name}:")
        yield from _scope(sub.variables, sub.body, 1)
        if sub.result:
            yield Line(1, f"return {spell(sub.result)}")
    yield from _scope(workflow.variables, workflow.body, 0)


def spell(value: Value) -> str:
    if isinstance(value, Const):
        return show(value.value)
    return value.name if value.source in ("output", "variable") else f"{value.name}.{value.source}"


def heading(step: Step) -> str:
    """The step without what it contains."""
    match step:
        case Task():
            output = "" if step.output == Task(step.id).output else f" -> {spell(step.output)}"
            return f"{step.id}({', '.join(map(spell, step.reads))}){output}"
        case Ask():
            return f"{step.id}: ask" + (f" one of {show(list(step.options))}" if step.options else "")
        case Set():
            return f"{step.variable} {'+=' if step.add else '='} {spell(step.value)}"
        case If():
            return f"if {_test(step.condition)}"
        case ForEach():
            manner = " concurrently" if step.concurrent else ""
            result = (
                f", {'collecting' if step.collect else 'keeping the last'} {spell(step.result)}" if step.result else ""
            )
            return f"{step.id}: for each of {spell(step.items)}{manner}{result}"
        case Repeat():
            until = f" or until {_test(step.until)}" if step.until else ""
            result = f", keeping the last {spell(step.result)}" if step.result else ""
            return f"{step.id}: repeat {'once' if step.limit == 1 else f'{step.limit} times'}{until}{result}"
        case Call():
            return f"{step.id}: call {step.workflow}({spell(step.input)})"
        case Fail():
            return f"{step.id}: fail{', caught' if step.caught else ''}"
        case Agent():
            return f"{step.id}: agent{', whose calls run in reverse on resume' if step.reorder else ''}"
        case Reply() | Stop() | Interview() | Parallel() | Attempt():
            return f"{step.id}: {step.kind}"
        case _:
            assert_never(step)


def call_heading(call: ToolCall) -> str:
    return f"tool call, unless {call.id} rejects it" if call.approval else "tool call"


def _turns(agent: Agent, depth: int) -> Iterator[Line]:
    for turn in agent.turns:
        yield Line(depth, "model turn")
        yield from _block(turn.model, depth + 1)
        for call in turn.calls:
            yield Line(depth + 1, call_heading(call))
            yield from _block(call.steps, depth + 2)


def _test(condition: Condition) -> str:
    return f"{spell(condition.ref)} == {show(condition.equals)}"


def _scope(variables: dict[str, Json], body: Block, depth: int) -> Iterator[Line]:
    for name, value in variables.items():
        yield Line(depth, f"let {name} = {show(value)}")
    yield from _block(body, depth)


def _block(block: Block, depth: int) -> Iterator[Line]:
    for step in block:
        yield Line(depth, heading(step), step.id)
        if isinstance(step, Agent):
            yield from _turns(step, depth + 1)
            continue
        for number, inner in enumerate(step.blocks):
            if isinstance(step, Parallel):
                yield Line(depth + 1, "branch")
                yield from _block(inner, depth + 2)
                continue
            if number and inner:
                yield Line(depth, "else")
            yield from _block(inner, depth + 1)
