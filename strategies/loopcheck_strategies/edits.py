"""Rewriting workflows step by step, and cases value by value."""

from collections.abc import Callable, Collection
from dataclasses import replace

from loopcheck_strategies.case import Case
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Ask, Block, Call, Const, ForEach, Set, Step, Task, Workflow


def rewrite(workflow: Workflow, change: Callable[[Step], Block]) -> Workflow:
    """Put `change(step)` in place of every step, children first."""

    def block(steps: Block) -> Block:
        return tuple(new for step in steps for new in change(step.with_blocks([*map(block, step.blocks)])))

    subworkflows = tuple(replace(sub, body=block(sub.body)) for sub in workflow.subworkflows)
    return Workflow(block(workflow.body), workflow.variables, subworkflows)


def substitute(workflow: Workflow, step_id: str, steps: Block) -> Workflow:
    return rewrite(workflow, lambda step: steps if step.id == step_id else (step,))


def with_only(workflow: Workflow, wanted: Collection[str]) -> Workflow:
    """These steps, the steps whose outputs they read, and the containers and calls that lead to any of them."""
    read = {ref.name for step in workflow.steps() if step.id in wanted for ref in step.refs}
    kept = {*wanted, *read}

    def keep(step: Step) -> Block:
        is_needed = step.id in kept or any(step.blocks) or (isinstance(step, Call) and step.workflow in kept)
        return (step,) * is_needed

    for sub in workflow.subworkflows:  # each calls only those before it
        if rewrite(Workflow(sub.body), keep).body:
            kept.add(sub.name)
    return rewrite(workflow, keep)


def values_in(case: Case) -> list[Json]:
    """The values that the case spells out: constants, items, options and answers."""
    workflow = case.workflow
    values = [*workflow.variables.values(), *(v for sub in workflow.subworkflows for v in sub.variables.values())]
    for step in workflow.steps():
        match step:
            case Task(output=Const(value)) | Set(value=Const(value)) | Call(input=Const(value)):
                values.append(value)
            case ForEach(items=Const(items)) | Ask(options=items):
                values += items
    return values + [answer for answers in case.script.answers.values() for answer in answers]


def with_values(case: Case, change: Callable[[Json], Json]) -> Case:
    """Put `change(value)` in place of each of `values_in`."""

    def changed(step: Step) -> Step:
        match step:
            case Task(output=Const(value)):
                return replace(step, output=Const(change(value)))
            case Set(value=Const(value)):
                return replace(step, value=Const(change(value)))
            case Call(input=Const(value)):
                return replace(step, input=Const(change(value)))
            case ForEach(items=Const(items)):
                return replace(step, items=Const([*map(change, items)]))
            case Ask():
                return replace(step, options=tuple(map(change, step.options)))
        return step

    def initial(variables: dict[str, Json]) -> dict[str, Json]:
        return {name: change(value) for name, value in variables.items()}

    workflow = rewrite(case.workflow, lambda step: (changed(step),))
    subworkflows = tuple(replace(sub, variables=initial(sub.variables)) for sub in workflow.subworkflows)
    answers = {name: tuple(map(change, values)) for name, values in case.script.answers.items()}
    return Case(
        Workflow(workflow.body, initial(workflow.variables), subworkflows), replace(case.script, answers=answers)
    )
