"""The law of a continued run: it is as if the step had not failed."""

from collections.abc import Iterable

from loopcheck_strategies.analysis import forks, steps_inside
from loopcheck_strategies.oracle import Occurrence
from loopcheck_strategies.workflow import Workflow


def perhaps_cancelled(ran: Iterable[Occurrence], workflow: Workflow) -> list[Occurrence]:
    """A failure may cancel a sibling after the probe has seen it, so only tasks in a fork may run again."""
    forked = steps_inside(workflow, forks)
    return [task for task in ran if task.step.id in forked]
