"""What is special about a case. The traits of a fully shrunk case are its bug's trigger.

Only what the shrinker would remove if it could is a trait: a `repeat` is one, a plain `for_each` is just "a loop".
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias, assert_never

from loopcheck_strategies.actions import (
    Action,
    AmendVariable,
    AnswerAsk,
    AnswerOldSave,
    CrashRequest,
    FailOnce,
    OverlapAnswers,
    RestoreEngine,
    SendStray,
)
from loopcheck_strategies.analysis import forks
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.edits import values_in
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.kinds import PLAIN_TEXT, kinds_in, parts
from loopcheck_strategies.names import are_alike
from loopcheck_strategies.oracle import Expected
from loopcheck_strategies.reductions import PLAIN
from loopcheck_strategies.sizes import odd_labels, passed, sizes_of
from loopcheck_strategies.support import constants, features_of
from loopcheck_strategies.values import Json, holds_falsy, same, show, value_class
from loopcheck_strategies.workflow import Agent, Ask, Block, Call, Const, ForEach, Repeat, Task, Workflow

TraitKind: TypeAlias = Literal[
    "ask-in",
    "has",
    "reads",
    "reads-falsy",
    "value",
    "answer",
    "size",
    "likeness",
    "label",
    "pause",
    "second-pause",
    "second-pause-in-container",
    "second-iteration",
    "second-run",
    "cold",
    "send",
    "out-of-order",
    "stray",
    "crash",
    "overlap",
    "old-save",
    "amend",
    "continue",
    "option",
    "noted",
]


class Trait(NamedTuple):
    """A `noted` one comes from a violation, and has that violation's own text as its detail."""

    kind: TraitKind
    detail: str = ""

    def __str__(self) -> str:
        return self.detail if self.kind == "noted" else ":".join(filter(None, self))


Traits: TypeAlias = frozenset[Trait]


def traits(drawn: Drawn, capabilities: Capabilities) -> Traits:
    workflow, expected = drawn.case.workflow, drawn.expected[0]
    return frozenset(
        (
            *_of_structure(workflow),
            *_of_run(expected),
            *of_scale(drawn.case, expected),
            *_of_script(drawn.case.script, capabilities),
            *(trait for ask in expected.asks for trait in _of_value("answer", ask.output)),
            *(trait for value in constants(workflow) for trait in _of_value("value", value)),
            *(trait for items in expected.lists for item in items for trait in _of_value("value", item)),
        )
    )


def of_scale(case: Case, expected: Expected) -> Iterator[Trait]:
    """The thresholds that the case is past, and what in it is the same, or nearly so, as something else."""
    workflow = case.workflow
    steps = list(workflow.steps())
    yield from (Trait("size", threshold) for threshold in passed(sizes_of(case, expected)))
    yield from (Trait("label", label) for label in odd_labels(steps))
    declared = (name for sub in workflow.subworkflows for name in (sub.name, *sub.variables))
    if are_alike([*(step.id for step in steps), *workflow.variables, *declared]):
        yield Trait("likeness", "names")
    lists = [step.items.value for step in steps if isinstance(step, ForEach) and isinstance(step.items, Const)]
    if any(len(set(map(repr, items))) < len(items) for items in lists):
        yield Trait("likeness", "items")
    answers = [ask.output for ask in expected.asks if isinstance(ask.step, Ask) and not ask.step.options]
    if any(same(*pair) for pair in pairwise(answers)):
        yield Trait("likeness", "answers")
    # The shrinker puts "x" and 1 everywhere, so a likeness of those says nothing.
    telling = {repr(answer) for answer in answers if answer and answer not in (PLAIN, 1)}
    if telling and not telling.isdisjoint(map(repr, values_in(Case(workflow)))):
        yield Trait("likeness", "answer-and-value")


def _of_structure(workflow: Workflow) -> set[Trait]:
    found: set[Trait] = set()
    around_asks: dict[str, set[str]] = {}

    def visit(block: Block) -> set[str]:
        """The containers, within the block, that hold an ask; "ask" itself if there is one."""
        holding: set[str] = set()
        for step in block:
            features = {"loop" if feature == "for_each" else feature for feature in features_of(step)}
            if isinstance(step, Repeat):
                features.add("loop")
            found.update(Trait("has", feature) for feature in features)
            if isinstance(step, Agent):
                found.update(_of_agent(step))
            found.update(Trait("reads", ref.source) for ref in step.refs)
            if isinstance(step, Task) and step.reads:
                found.add(Trait("reads"))
            inner = set().union(*map(visit, step.blocks))
            if isinstance(step, Call):
                inner = around_asks[step.workflow]
            if isinstance(step, ForEach | Repeat) and "loop" in inner:
                holding.add("nested-loops")
            if inner or isinstance(step, Ask):
                holding |= inner | features
        return holding

    for sub in workflow.subworkflows:
        around_asks[sub.name] = visit(sub.body)
    holding = visit(workflow.body) - {"ask", "select", "approval", "edited-call"}
    if holding & {"parallel", "concurrent"}:
        holding.add("fork")
    return (found - {Trait("has", "ask")}) | {Trait("ask-in", container) for container in holding}


def _of_agent(agent: Agent) -> Iterator[Trait]:
    if forks(agent):
        yield Trait("has", "calls-together")
    if agent.reorder:
        yield Trait("has", "reordered-calls")


def _of_run(expected: Expected) -> Iterator[Trait]:
    if expected.asks:
        yield Trait("pause")
    if any(holds_falsy(value) for task in expected.occurrences for value in task.saw):
        yield Trait("reads-falsy")
    if len(expected.asks) > 1:
        yield Trait("second-pause")
    if any(path and path[-1][1] for path in expected.points):
        yield Trait("second-iteration")
    pauses = Counter(ask.path[:depth] for ask in expected.asks for depth in range(1, len(ask.path) + 1))
    if any(count > 1 for count in pauses.values()):
        yield Trait("second-pause-in-container")


def _of_script(script: Script, capabilities: Capabilities) -> Iterator[Trait]:
    if script.second_run:
        yield Trait("second-run")
    for name, value in script.options.items():
        if value != capabilities.options[name][0]:
            yield Trait("option", f"{name}={show(value)}")
    for action in script.actions:
        yield from _of_action(action, capabilities)


def _of_action(action: Action, capabilities: Capabilities) -> Iterator[Trait]:
    match action:
        case AnswerAsk():
            if action.send != "id" and "by-id" in capabilities.features:
                yield Trait("send", action.send)
            if action.pick:
                yield Trait("out-of-order")
        case RestoreEngine():
            yield Trait("cold")
        case SendStray():
            yield Trait("stray", action.how)
        case CrashRequest() | FailOnce():
            yield Trait(action.kind, action.at)
        case OverlapAnswers():
            yield Trait("overlap", action.second)
        case AnswerOldSave():
            yield Trait("old-save", action.expect)
        case AmendVariable():
            yield Trait("amend")
            yield from _of_value("value", action.value)
        case _:
            assert_never(action)


def _of_value(role: Literal["answer", "value"], value: Json) -> Iterator[Trait]:
    yield from _of_class(role, value)
    if kinds := kinds_in(value):
        yield from (Trait(role, kind) for kind in kinds)
        # The shrinker tries an odd member in place of its container.
        yield from (trait for part in parts(value) if kinds_in(part) for trait in _of_class(role, part))


def _of_class(role: Literal["answer", "value"], value: Json) -> Iterator[Trait]:
    kind = value_class(value)
    if role == "answer" and not value:
        yield Trait(role, "falsy")
    if kind in ("zero", "fraction"):  # the shrinker tries 1 in their place
        yield Trait(role, "number")
    if kind == "text":
        if not PLAIN_TEXT.fullmatch(value):
            yield Trait(role, "odd-text")
    elif kind != "list" or role == "answer":
        yield Trait(role, kind)
