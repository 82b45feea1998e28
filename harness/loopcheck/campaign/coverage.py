"""What the engine really went through: one cell for each answer that it took without leaving the oracle's path."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from loopcheck.contract.messages import Outcome
from loopcheck.execution.history import Turn
from loopcheck.invariants import Evidence
from loopcheck.invariants.exercise import EXERCISES
from loopcheck_strategies.actions import AmendVariable, AnswerOldSave, CrashRequest
from loopcheck_strategies.capabilities import ACTION_FEATURES, Capabilities, Feature, Size
from loopcheck_strategies.kinds import NEED_TWO_NUMBER_TYPES, VALUE_KINDS, kinds_in
from loopcheck_strategies.oracle import Expected, Lane
from loopcheck_strategies.sizes import THRESHOLDS
from loopcheck_strategies.traits import of_scale
from loopcheck_strategies.values import VALUE_CLASSES, Json, value_class
from loopcheck_strategies.workflow import Block, ForEach, Workflow

DIMENSIONS: Final = ("container", "position", "iteration", "loop_depth", "answer", "sent", "resume")
_PAIRS: Final = (
    ("container", "position"),
    ("container", "answer"),
    ("container", "sent"),
    ("container", "resume"),
    ("sent", "answer"),
    ("iteration", "resume"),
)
_CONTAINERS: Final[tuple[Feature, ...]] = (
    "for_each",
    "repeat",
    "concurrent",
    "parallel",
    "call",
    "if",
    "attempt",
    "interview",
    "agent",
)
_SIZE_NEEDS: Final[dict[Size, Feature]] = {
    "lanes": "concurrent",
    "branches": "parallel",
    "calls": "call",
    "variables": "set",
    "options": "select",
}
_LABEL_NEEDS: Final[dict[str, Feature]] = {"odd-lane": "concurrent", "odd-option": "select"}
_WENT_ON: Final = ("paused", "done")
_DEPTHS: Final = ("0", "1", "2+")
_NEVER_TOGETHER: Final = {("interview", "only"), ("top", "only"), ("top", "batch")}


@dataclass
class Coverage:
    cells: Counter[tuple[str, ...]] = field(default_factory=Counter)
    """Answers taken, by their value in each of `DIMENSIONS`."""
    reached: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Cases, by each kind of value that they read after a pause, each size that they pass and each likeness."""
    events: Counter[str] = field(default_factory=Counter)
    exercised: set[str] = field(default_factory=set)
    """The invariants that a case has put to the test."""

    def add(self, evidence: Evidence, *, cut_short: bool) -> None:
        events, cells = self.events, self.cells
        if cut_short:
            events["cut_short"] += 1
            outcomes = [turn.outcome for turn in evidence.history.turns if turn.request.deliveries]
            events["sent_before_a_bug"] += len(outcomes)
            events["taken_before_a_bug"] += sum(isinstance(one, Outcome) and one.status in _WENT_ON for one in outcomes)
            return
        for name in EXERCISES.keys() - self.exercised:
            if EXERCISES[name].is_in(evidence):
                self.exercised.add(name)
        places, steps = _places(evidence.case.workflow)
        events["cases"] += 1
        events["steps"] += steps
        self.reached.update(("odd_value", kind) for kind in kinds_in(_read_after_a_pause(evidence.expected[0])))
        scale = of_scale(evidence.case, evidence.expected[0])
        self.reached.update(("odd_value" if kind == "label" else kind, detail) for kind, detail in scale)
        if len(evidence.expected) > 1:
            events["second_runs"] += 1
        counts: dict[tuple[int, str, Lane], int] = {}
        for turn in evidence.history.turns:
            request = turn.request
            if request.action and _took_place(turn):
                events[f"action {request.action.needs}"] += 1
            if request.stray == "abandoned" or (request.sequel and isinstance(request.action, CrashRequest)):
                continue
            if request.stray:
                events["stray_answers"] += 1
                continue
            sent = "bare" if request.bare else "batch" if len(request.deliveries) > 1 else "id"
            for delivery in request.deliveries:
                key = (request.run, delivery.step, delivery.lane)
                count = counts.get(key, 0)
                counts[key] = count + 1
                occurrences = evidence.expected[request.run].by_place.get(key[1:], ())
                loops = [index for name, index in occurrences[count].path if name not in places]
                iteration = "none" if not loops else "later" if loops[-1] else "first"
                depth = _DEPTHS[min(len(loops), 2)]
                resume = "cold" if request.cold else "warm"
                cells[*places[delivery.step], iteration, depth, value_class(delivery.value), sent, resume] += 1

    def merge(self, other: "Coverage") -> None:
        self.cells.update(other.cells)
        self.reached.update(other.reached)
        self.events.update(other.events)
        self.exercised |= other.exercised

    @property
    def unanswered(self) -> int:
        """How many answers were sent, if the engine took not one of them. Otherwise 0."""
        return 0 if self.events["cases"] or self.events["taken_before_a_bug"] else self.events["sent_before_a_bug"]

    @property
    def pauses(self) -> int:
        return self.cells.total()

    @property
    def pauses_in_loops(self) -> int:
        return self.pauses - self.by("iteration")["none"]

    def by(self, dimension: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        at = DIMENSIONS.index(dimension)
        for cell, count in self.cells.items():
            counts[cell[at]] += count
        return counts

    def table(self, capabilities: Capabilities) -> dict[str, dict[str, int]]:
        """For each dimension, the count of every value that this engine could reach."""
        counts = {dimension: self.by(dimension) for dimension in DIMENSIONS}
        table = {
            name: {value: counts[name][value] for value in values} for name, values in _reachable(capabilities).items()
        } | {
            name: {value: self.reached[name, value] for value in values}
            for name, values in _reachable_by_cases(capabilities).items()
        }
        actions: dict[str, int] = {
            name: self.events[f"action {name}"] for name in sorted(capabilities.features & ACTION_FEATURES)
        }
        return table | {"action": actions} if actions else table

    def gaps(self, capabilities: Capabilities) -> list[str]:
        """Values that were never reached, then pairs of reached values that never met."""
        table = self.table(capabilities)
        gaps = [f"{name}={value}" for name, counts in table.items() for value, count in counts.items() if not count]
        return gaps + [gap for pair in _PAIRS for gap in self._unmet(table, *pair)]

    def _unmet(self, table: dict[str, dict[str, int]], first: str, second: str) -> Iterator[str]:
        at_first, at_second = DIMENSIONS.index(first), DIMENSIONS.index(second)
        met = {(cell[at_first], cell[at_second]) for cell in self.cells} | _NEVER_TOGETHER
        for one in filter(table[first].get, table[first]):
            for other in filter(table[second].get, table[second]):
                if (one, other) not in met:
                    yield f"{first}={one} with {second}={other}"


def _took_place(turn: Turn) -> bool:
    """True of one turn of each action of docs/actions.md, unless it found no occasion."""
    action = turn.request.action
    if isinstance(action, AnswerOldSave):
        return turn.request.sequel
    return bool(turn.struck or turn.retried or (turn.rivals and turn.tasks)) or isinstance(action, AmendVariable)


def _reachable(capabilities: Capabilities) -> dict[str, tuple[str, ...]]:
    features = capabilities.features
    containers = (name for name in _CONTAINERS if name in features and "ask" not in capabilities.banned_inside(name))
    sends: dict[str, Feature] = {"id": "by-id", "bare": "bare", "batch": "batch"}
    return {
        "container": ("top", *containers),
        "position": ("only", "first", "middle", "last"),
        "iteration": ("none", "first", "later"),
        "loop_depth": _DEPTHS,
        "answer": tuple(name for name in VALUE_CLASSES if name != "null" or "null" in features),
        "sent": tuple(name for name, feature in sends.items() if feature in features),
        "resume": ("warm", "cold") if "cold" in features else ("warm",),
    }


def _reachable_by_cases(capabilities: Capabilities) -> dict[str, list[str]]:
    features = capabilities.features
    never = capabilities.never_values | (frozenset() if "two-number-types" in features else NEED_TWO_NUMBER_TYPES)
    labels = (label for label, feature in _LABEL_NEEDS.items() if feature in features)
    return {
        "odd_value": [kind for kind in (*VALUE_KINDS, *labels) if kind not in never],
        "size": [
            f"{name}>{bound}"
            for name, bounds in THRESHOLDS.items()
            for bound in bounds
            if _SIZE_NEEDS.get(name, "task") in features and bound < capabilities.limits.get(name, bound + 1)
        ],
        "likeness": ["names", "items", "answers", "answer-and-value"],
    }


def _read_after_a_pause(expected: Expected) -> list[Json]:
    later = expected.occurrences[expected.asks[0].order :] if expected.asks else ()
    return list({id(value): value for occurrence in later for value in occurrence.saw}.values())


def _places(workflow: Workflow) -> tuple[dict[str, tuple[str, str]], int]:
    """The container and position of each ask and call, and the number of steps."""
    places = {}
    steps = 0
    blocks: list[tuple[str, Block]] = [("top", workflow.body), *(("call", sub.body) for sub in workflow.subworkflows)]
    for container, block in blocks:
        steps += len(block)
        for step in block:
            kind = step.kind
            if kind == "ask" or kind == "call":
                first, last = step is block[0], step is block[-1]
                places[step.id] = (
                    container,
                    "only" if first and last else "first" if first else "last" if last else "middle",
                )
            elif kind != "task":
                label = "concurrent" if isinstance(step, ForEach) and step.concurrent else kind
                blocks += [(label, inner) for inner in step.blocks]
    return places, steps
