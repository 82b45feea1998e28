"""The law of a crash: work under way may run again, and the answer is taken once or asked for again."""

from collections.abc import Iterable

from loopcheck.contract.probe import TaskRun
from loopcheck_strategies.oracle import Expected, Occurrence
from loopcheck_strategies.values import same


class WorkUnderWay:
    """Tasks that ran in a request which was cut short. Each may run once more, seeing what it saw.

    The probe knows no iterations. A task that fits both as a repeat and as the next occurrence counts as the next,
    which is safe: when that one really runs, it fits as the repeat.
    """

    def __init__(self, *, one_number_type: bool) -> None:
        self.tasks: list[Occurrence] = []
        self._one_number_type = one_number_type

    def repeated_by(self, task: TaskRun, due: Occurrence | None) -> Occurrence | None:
        if due and self._fits(task, due):
            return None
        repeated = next((at for at, one in enumerate(self.tasks) if self._fits(task, one)), None)
        return None if repeated is None else self.tasks.pop(repeated)

    def _fits(self, task: TaskRun, one: Occurrence) -> bool:
        return (task.step, task.lane) == (one.step.id, one.lane) and same(
            task.saw, one.saw, one_number_type=self._one_number_type
        )


def lost_with(asks: Iterable[Occurrence], expected: Expected) -> set[int]:
    """The order of asks that are open again, and of all that waits for them: that has to run anew."""
    lost = {ask.order for ask in asks}
    for occurrence in expected.occurrences:
        if not lost.isdisjoint(occurrence.after):
            lost.add(occurrence.order)
    return lost
