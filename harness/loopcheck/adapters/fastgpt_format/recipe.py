"""Tasks and failures made of FastGPT's own nodes, for workflows that run where loopcheck cannot inject a node kind."""

from collections.abc import Sequence
from typing import Final

from loopcheck.adapters.fastgpt_format import nodes
from loopcheck.adapters.fastgpt_format.compiler import NONE, VALUE, VALUE_OUTPUT, Compiler
from loopcheck.adapters.fastgpt_format.graph import Exits, branch
from loopcheck.adapters.fastgpt_format.messages import lane_of
from loopcheck.contract.probe import TaskRun
from loopcheck_strategies.values import MISSING, Json
from loopcheck_strategies.workflow import Fail, Task

_NOWHERE: Final = "_"


class RecipeCompiler(Compiler):
    def task(self, step: Task, after: Exits) -> Exits:
        """A `variableUpdate` node, whose detail row lists each value that it copied."""
        updates = []
        for reference in [*map(self.reference, step.reads), *self.lane]:
            # The row shows a missing value as null. A list of references drops a missing value and keeps a null.
            updates.append(nodes.copy_into([step.id, _NOWHERE], reference))
            updates.append(nodes.copy_into([step.id, _NOWHERE], [reference]))
        updates.append(self.assignment([step.id, VALUE], step.output))
        return self.graph.update(after, step.id, updates, VALUE_OUTPUT)

    def failure(self, step: Fail, after: Exits) -> Exits:
        """An `ifElseNode` that asks how a number starts, at which FastGPT throws."""
        number = [step.id + "_number", VALUE]
        after = self.graph.update(after, number[0], [nodes.write_into(number, 7)], VALUE_OUTPUT)
        self.graph.add(after, step.id, "ifElseNode", nodes.any_of([nodes.comparison(number, "startWith", "7")]), NONE)
        return branch(step.id, "IF")


def task_run(task: Task, slots: Sequence[Json]) -> TaskRun:
    """What a task saw, from the `updateVarResult` of its detail row."""
    pairs = zip(slots[:-1:2], slots[1::2], strict=True)
    seen = [MISSING if value is None and listed == [] else value for value, listed in pairs]
    return TaskRun(task.id, lane_of(seen[len(task.reads) :]), seen[: len(task.reads)])
