"""Rewriting workflows step by step."""

from collections.abc import Callable
from dataclasses import replace

from loopcheck_strategies.workflow import Block, Step, Workflow


def rewrite(workflow: Workflow, change: Callable[[Step], Block]) -> Workflow:
    """Put `change(step)` in place of every step, children first."""

    def block(steps: Block) -> Block:
        return tuple(new for step in steps for new in change(step.with_blocks([*map(block, step.blocks)])))

    subworkflows = tuple(replace(sub, body=block(sub.body)) for sub in workflow.subworkflows)
    return Workflow(block(workflow.body), workflow.variables, subworkflows)


def substitute(workflow: Workflow, step_id: str, steps: Block) -> Workflow:
    return rewrite(workflow, lambda step: steps if step.id == step_id else (step,))
