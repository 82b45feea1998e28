"""What a workflow does when every answer is already there. It knows nothing of pausing, or of any engine."""

from dataclasses import dataclass, field
from typing import Final, Literal, TypeAlias, assert_never

from loopcheck_strategies.agents import as_plain_steps
from loopcheck_strategies.analysis import may_skip_result
from loopcheck_strategies.case import Case, InvalidCase
from loopcheck_strategies.values import MISSING, Json, is_number, json_type, show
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
    Value,
)

MAX_EXECUTED_STEPS: Final = 100_000

Lane: TypeAlias = tuple[str, ...]
"""The items of the enclosing concurrent loops and the ids of the enclosing calls, outermost first."""
Path: TypeAlias = tuple[tuple[str, int], ...]
"""The enclosing loops with their indexes, and the enclosing calls with 0, outermost first."""


@dataclass(slots=True)
class Occurrence:
    """One execution of a task or an ask."""

    order: int
    step: Task | Ask
    lane: Lane
    path: Path
    after: tuple[int, ...]
    """The `order` of the occurrences that must finish just before this one."""
    saw: list[Json]
    output: Json


@dataclass(slots=True)
class Utterance:
    """One execution of a reply."""

    order: int
    step: Reply
    lane: Lane
    path: Path
    after: tuple[int, ...]
    """The `order` of the occurrences that come just before it."""
    after_replies: tuple[int, ...]
    """The `order` of the utterances that come just before it."""


@dataclass(slots=True)
class Expected:
    status: Literal["done", "failed"] = "done"
    occurrences: list[Occurrence] = field(default_factory=list)
    by_place: dict[tuple[str, Lane], list[Occurrence]] = field(default_factory=dict)
    asks: list[Occurrence] = field(default_factory=list)
    effects: list[tuple[Reply | Set | Stop | Fail, Path]] = field(default_factory=list)
    """The executed steps that no probe sees."""
    points: dict[Path, int] = field(default_factory=lambda: {(): 0})
    """The points of the whole run, and of each iteration and call."""
    writes: list[tuple[Json, Json]] = field(default_factory=list)
    """The old and the new value of every write to a variable."""
    lists: list[list[Json]] = field(default_factory=list)
    """Every list that a loop went over or collected."""
    utterances: list[Utterance] = field(default_factory=list)

    @property
    def replies(self) -> list[str]:
        return [step.id for step, _ in self.effects if step.kind == "reply"]


def expect(case: Case, run: int = 0, *, max_steps: int = MAX_EXECUTED_STEPS) -> Expected:
    """The one right result of the case's first (0) or second (1) run."""
    walker = _Walker(case, run, max_steps)
    try:
        walker.block(case.workflow.body)
    except _UncaughtFail:
        walker.expected.status = "failed"
    return walker.expected


class _UncaughtFail(Exception):
    pass


class _Walker:
    def __init__(self, case: Case, run: int, max_steps: int) -> None:
        self.case = case
        self.run = run
        self.steps_left = self.max_steps = max_steps
        self.expected = Expected()
        self.values = _initial(case.workflow.variables)
        self.asked: dict[str, int] = {}
        self.amendments = case.script.amendments
        self.lane: Lane = ()
        self.path: Path = ()
        self.after: tuple[int, ...] = ()
        self.after_replies: tuple[int, ...] = ()
        self.stopped = False

    def block(self, block: Block) -> None:  # noqa: C901 (one arm for each kind)
        self.steps_left -= len(block) or 1
        if self.steps_left < 0:
            raise InvalidCase(f"the workflow executes more than {self.max_steps:,} steps")
        for step in block:
            match step:
                case Task():
                    self.task(step)
                case Ask():
                    self.ask(step)
                case Set():
                    self.set(step)
                case Reply():
                    self.reply(step)
                case ForEach():
                    self.for_each(step)
                case Repeat():
                    self.repeat(step)
                case If():
                    self.branch(step)
                case Call():
                    self.call(step)
                case Parallel():
                    self.parallel(step)
                case Attempt():
                    self.attempt(step)
                case Interview():
                    self.interview(step)
                case Agent():
                    self.block(as_plain_steps(step))
                case Stop():
                    self.stop(step)
                case Fail():
                    self.fail(step)
                case _:
                    assert_never(step)

    def value(self, value: Value) -> Json:
        if isinstance(value, Const):
            return value.value
        if self.values[value] is MISSING:
            raise InvalidCase(f"the {value.source} of {value.name} is missing, so only a task or a set may read it")
        return self.values[value]

    def holds(self, step: Step, condition: Condition) -> bool:
        value = self.values[condition.ref]
        if json_type(value) is not json_type(condition.equals):
            raise InvalidCase(f"{step.id} compares {show(value)} with {show(condition.equals)}, a different type")
        return bool(value == condition.equals)

    def occur(self, step: Task | Ask, saw: list[Json], output: Json) -> Occurrence:
        expected = self.expected
        order = len(expected.occurrences)
        occurrence = Occurrence(order, step, self.lane, self.path, self.after, saw, output)
        expected.occurrences.append(occurrence)
        expected.by_place.setdefault((step.id, self.lane), []).append(occurrence)
        self.after = (order,)
        self.values["output", step.id] = output
        return occurrence

    def task(self, step: Task) -> None:
        self.occur(step, [self.values[ref] for ref in step.reads], self.value(step.output))
        self.expected.points[self.path] += step.points

    def ask(self, step: Ask) -> None:
        for amendment in self.amendments:
            if amendment.ask == step.id:
                self.write(amendment.variable, amendment.value)
        count = self.asked.get(step.id, 0)
        self.asked[step.id] = count + 1
        self.expected.asks.append(self.occur(step, [], self.case.script.answer(step, count, self.run)))

    def interview(self, step: Interview) -> None:
        self.block(step.body)

    def reply(self, step: Reply) -> None:
        order = len(self.expected.utterances)
        self.expected.utterances.append(Utterance(order, step, self.lane, self.path, self.after, self.after_replies))
        self.after_replies = (order,)
        self.expected.effects.append((step, self.path))

    def set(self, step: Set) -> None:
        value = step.value.value if isinstance(step.value, Const) else self.values[step.value]
        old = self.values["variable", step.variable]
        if step.add:
            if not (is_number(old) and is_number(value)):
                raise InvalidCase(f"{step.id} adds {show(value)} to {show(old)}; both must be numbers")
            value = old + value
        self.write(step.variable, value)
        self.expected.effects.append((step, self.path))

    def write(self, variable: str, value: Json) -> None:
        self.expected.writes.append((self.values["variable", variable], value))
        self.values["variable", variable] = value

    def stop(self, step: Stop) -> None:
        self.stopped = True
        self.expected.effects.append((step, self.path))

    def fail(self, step: Fail) -> None:
        self.expected.effects.append((step, self.path))
        if not step.caught:
            raise _UncaughtFail

    def attempt(self, step: Attempt) -> None:
        before = dict(self.values)
        try:
            self.block(step.body)
        except _UncaughtFail:
            self.values = before

    def branch(self, step: If) -> None:
        self.block(step.then if self.holds(step, step.condition) else step.otherwise)

    def parallel(self, step: Parallel) -> None:
        fork, ends = (self.after, self.after_replies), []
        for branch in step.branches:
            self.after, self.after_replies = fork
            self.block(branch)
            ends.append((self.after, self.after_replies))
        self.join(ends)

    def join(self, ends: list[tuple[tuple[int, ...], tuple[int, ...]]]) -> None:
        self.after = tuple(dict.fromkeys(order for after, _ in ends for order in after))
        self.after_replies = tuple(dict.fromkeys(order for _, after in ends for order in after))

    def nested(self, container: str, index: int, body: Block) -> bool:
        """Run one iteration or call, and tell whether it reached a stop."""
        outer_path, outer_stopped = self.path, self.stopped
        self.path, self.stopped = (*outer_path, (container, index)), False
        points = self.expected.points
        points[self.path] = 0
        try:
            self.block(body)
            return self.stopped
        finally:
            points[outer_path] += points[self.path]
            self.path, self.stopped = outer_path, outer_stopped

    def for_each(self, step: ForEach) -> None:
        items = self.value(step.items)
        if not isinstance(items, list):
            raise InvalidCase(f"{step.id} loops over {show(items)}, which is not a list")
        lane, fork, ends = self.lane, (self.after, self.after_replies), []
        results: list[Json] = []
        self.expected.lists += (items, results) if step.collect else (items,)
        may_skip = may_skip_result(step)
        if may_skip and ("output", step.id) in self.values:
            raise InvalidCase(f"{step.id} may skip its result, so it must not run twice")
        for index, item in enumerate(items):
            if may_skip and step.result:
                self.values[step.result] = MISSING
            self.values["item", step.id], self.values["index", step.id] = item, index
            if step.concurrent:
                self.lane, (self.after, self.after_replies) = (*lane, item), fork
            stopped = self.nested(step.id, index, step.body)
            if step.concurrent:
                ends.append((self.after, self.after_replies))
            if step.result:
                results.append(self.values[step.result] if may_skip else self.value(step.result))
            if stopped:
                break
        if ends:
            self.join(ends)
        self.lane = lane
        if step.result:
            if not (step.collect or results):
                raise InvalidCase(f"{step.id} has no items, so it has no last result")
            self.values["output", step.id] = results if step.collect else results[-1]

    def repeat(self, step: Repeat) -> None:
        for index in range(step.limit):
            self.values["index", step.id] = index
            if self.nested(step.id, index, step.body) or (step.until and self.holds(step, step.until)):
                break
        if step.result:
            self.values["output", step.id] = self.value(step.result)

    def call(self, step: Call) -> None:
        called = self.case.workflow.called_by(step)
        inner = _initial(called.variables)
        inner["input", called.name] = self.value(step.input)
        outer, lane = self.values, self.lane
        self.values, self.lane = inner, (*lane, step.id)
        try:
            self.nested(step.id, 0, called.body)
            if called.result:
                outer["output", step.id] = self.value(called.result)
        finally:
            self.values, self.lane = outer, lane


def _initial(variables: dict[str, Json]) -> dict[tuple[str, str], Json]:
    return {("variable", name): value for name, value in variables.items()}
