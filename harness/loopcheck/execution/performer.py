"""What the tasks of one case do when the engine runs them."""

from collections.abc import Sequence

from loopcheck.contract.probe import TaskRun
from loopcheck.errors import EngineHang
from loopcheck_strategies.oracle import Expected, Lane
from loopcheck_strategies.values import Json, same
from loopcheck_strategies.workflow import Const, Task


class Performer:
    def __init__(self, tasks: dict[str, Task], expected: Sequence[Expected]) -> None:
        self.run = 0
        """The run that the request under way is for. The runner keeps it current."""
        self.misuse: str | None = None
        """How the adapter misused the probe. It is not raised, since the engine might catch it."""
        self.tasks_left = 200 + 50 * sum([len(one.occurrences) for one in expected])
        self.may_repeat = False
        """Whether work may rightly have been done twice, so that counting no longer tells a task's occurrence."""
        self._tasks = tasks
        self._expected = expected
        self._counts: dict[tuple[int, str, Lane], int] = {}

    def perform(self, report: TaskRun) -> tuple[Json, float]:
        """A task outputs the oracle's value even if it saw a wrong one, so that one fault does not spread."""
        step, lane, saw = report
        task = self._tasks.get(step) if isinstance(step, str) else None
        if task is None or len(saw) != len(task.reads):
            self.misuse = f"reported {len(saw)} values for {step!r}, which is not the id of a task with that many reads"
            return None, 0
        self.tasks_left -= 1
        if self.tasks_left < 0:
            raise EngineHang
        count = self._counts.get((self.run, step, lane), 0)
        self._counts[self.run, step, lane] = count + 1
        if occurrences := self._expected[self.run].by_place.get((step, lane)):
            if self.may_repeat and task.output in task.reads:
                passed_on = saw[task.reads.index(task.output)]
                for one_type in (False, True):  # An engine with one number type may pass on 79 for 79.0.
                    for one in occurrences:
                        if same(passed_on, one.output, one_number_type=one_type):
                            return one.output, task.points
            return occurrences[count % len(occurrences)].output, task.points
        return task.output.value if isinstance(task.output, Const) else "unexpected", task.points
