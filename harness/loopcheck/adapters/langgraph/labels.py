"""An ask's question and a ledger's entry are labels: the step's id, its lane, and the indexes of its sequential loops.

`["ask1", "a", 2]` is ask1 for the concurrent item "a", in a third iteration. A label of one part is the bare id.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple, TypeAlias

from loopcheck_strategies.analysis import forks
from loopcheck_strategies.oracle import Lane, Path
from loopcheck_strategies.workflow import Block, Call, Const, ForEach, Repeat, Step, Workflow

Label: TypeAlias = str | list[Any]


class LabelParts(NamedTuple):
    step: str
    lane: Lane
    indexes: tuple[int, ...]

    @classmethod
    def of(cls, label: Label) -> "LabelParts":
        step, *rest = [label] if isinstance(label, str) else label
        lane = tuple(str(part) for part in rest if type(part) is not int)
        return cls(step, lane, tuple(part for part in rest if type(part) is int))


class Labels:
    """Translates between the labels of one workflow and the oracle's paths."""

    def __init__(self, workflow: Workflow) -> None:
        self.steps: dict[str, Step] = {step.id: step for step in workflow.steps()}
        self._loops: dict[str, tuple[ForEach | Repeat, ...]] = {}
        self._survey(workflow.body, ())
        self._in_main = set(self._loops)
        for called in workflow.subworkflows:
            self._survey(called.body, ())
        self._shared_tasks: dict[str, tuple[str, int]] = {}

    def _survey(self, block: Block, loops: tuple[ForEach | Repeat, ...]) -> None:
        for step in block:
            self._loops[step.id] = loops
            for inner in step.blocks:
                self._survey(inner, (*loops, step) if isinstance(step, ForEach | Repeat) else loops)

    def at(self, step: str, path: Path) -> Label:
        lane: list[str] = []
        indexes: list[int] = []
        for name, index in path:
            container = self.steps[name]
            if isinstance(container, Call):
                lane.append(name)
            elif forks(container) and index < len(items := _items(container)):
                lane.append(items[index])
            else:
                indexes.append(index)
        return [step, *lane, *indexes] if path else step

    def path(self, label: Label) -> Path:
        """Of a label that the engine has mangled, as much as can be read from its end."""
        step, *parts = LabelParts.of(label)
        lane, indexes = (list[Any](part) for part in parts)
        path: list[tuple[str, int]] = []
        try:
            while True:
                for loop in reversed(self._loops[step]):
                    path.insert(0, (loop.id, _items(loop).index(lane.pop()) if forks(loop) else indexes.pop()))
                if step in self._in_main:
                    return tuple(path)
                step = lane.pop()
                path.insert(0, (step, 0))
        except (LookupError, ValueError):
            return tuple(path)

    def has_lane(self, step: str) -> bool:
        return step not in self._in_main or any(map(forks, self._loops[step]))

    def note_ask(self, ask: str, function: str, loops: int) -> None:
        """The ask calls `interrupt()` in this node, task or entrypoint, inside so many of its own loops."""
        self._shared_tasks[ask] = function, loops

    def task_of(self, label: Label) -> Hashable | None:
        """Which of LangGraph's tasks raises the ask, if that task can raise more than one."""
        step, lane, indexes = LabelParts.of(label)
        if step not in self._shared_tasks:
            return None
        function, loops = self._shared_tasks[step]
        if not loops and sum(other == function for other, _ in self._shared_tasks.values()) == 1:
            return None
        return function, lane, indexes[: len(indexes) - loops]


def _items(concurrent: Step) -> list[str]:
    assert isinstance(concurrent, ForEach) and isinstance(concurrent.items, Const)
    return list(concurrent.items.value)
