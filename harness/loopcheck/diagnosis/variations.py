"""Relatives of a case that help to explain its failure."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from loopcheck_strategies.actions import RestoreEngine
from loopcheck_strategies.analysis import may_skip_result
from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.edits import rewrite
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.oracle import Expected
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import (
    Ask,
    Block,
    Const,
    ForEach,
    Interview,
    Ref,
    Repeat,
    Reply,
    Set,
    Step,
    Task,
    Workflow,
)


def control(drawn: Drawn, *, fixed_outputs: bool) -> Drawn:
    """The case without pauses: each ask becomes a free task that yields its answer, and each amendment a `set`."""
    script = drawn.case.script
    names = _free_names("amendment", drawn.case.workflow)
    sets = [(one.ask, Set(next(names), one.variable, Const(one.value))) for one in script.amendments]

    def answer_on_the_spot(step: Step) -> Block:
        if isinstance(step, Ask):
            amendments = (amendment for ask, amendment in sets if ask == step.id)
            return (*amendments, Task(step.id, output=Const(script.answer(step, 0)), points=0))
        return step.body if isinstance(step, Interview) else (step,)

    case = Case(rewrite(drawn.case.workflow, answer_on_the_spot), Script({}, (), script.second_run, script.options))
    if fixed_outputs:
        return Drawn.of(case)
    # The probe hands a task the oracle's output, so each stand-in yields the answer of its own occurrence.
    tasks = {step.id: step for step in case.workflow.steps() if isinstance(step, Task)}
    return Drawn(case, [_with_steps(expected, tasks, sets) for expected in drawn.expected])


def _free_names(word: str, workflow: Workflow) -> Iterator[str]:
    taken = {step.id for step in workflow.steps()}
    yield from (name for number in itertools.count(1) if (name := f"{word}{number}") not in taken)


def _with_steps(expected: Expected, tasks: dict[str, Task], sets: list[tuple[str, Set]]) -> Expected:
    effects = expected.effects + [(step, ask.path) for ask in expected.asks for at, step in sets if at == ask.step.id]
    occurrences = [replace(occurrence, step=tasks[occurrence.step.id]) for occurrence in expected.occurrences]
    by_place = {place: [occurrences[old.order] for old in olds] for place, olds in expected.by_place.items()}
    return replace(expected, occurrences=occurrences, by_place=by_place, asks=[], effects=effects)


def one_task(drawn: Drawn) -> Drawn:
    """The least that can run under the case's options."""
    return Drawn.of(Case(Workflow((Task("task1"),)), Script(options=drawn.case.script.options)))


def alone(drawn: Drawn, run: int) -> Iterator[Drawn]:
    """One of two interleaved runs by itself, with the answers that it got.

    A cold resume of the other run saved and restored this one too, so it is also tried with every resume cold.
    """
    answers: dict[str, tuple[Json, ...]] = {}
    for ask in drawn.expected[run].asks:
        answers[ask.step.id] = (*answers.get(ask.step.id, ()), ask.output)
    script = replace(drawn.case.script, answers=answers, second_run=False)
    yield Drawn.of(Case(drawn.case.workflow, script))
    if any(action.kind in ("restore", "crash") for action in script.actions):
        moves = tuple(tuple(cold for action in move for cold in (RestoreEngine(), action)) for move in script.moves)
        yield Drawn.of(Case(drawn.case.workflow, replace(script, moves=moves)))


def witnessed(case: Case) -> Case | None:
    """The case with a task beside each step that the probe cannot see, reading what that step reads.

    A lost value then shows as such, and not as the wrong turn that follows from it; a rerun shows as such, and not as
    a second reply. None if there is no such step.
    """
    names = _free_names("witness", case.workflow)

    def witness(*refs: object) -> Block:
        reads = tuple(ref for ref in refs if isinstance(ref, Ref))
        return (Task(next(names), reads),) if reads else ()

    def watch(step: Step) -> Block:
        if isinstance(step, ForEach):
            result = None if may_skip_result(step) else step.result
            return (*witness(step.items), replace(step, body=step.body + witness(result)))
        if isinstance(step, Repeat):
            return (replace(step, body=step.body + witness(*step.refs)),)
        if isinstance(step, Reply | Set) and not step.refs:
            return (Task(next(names)), step)
        return (step,) if isinstance(step, Task) else (*witness(*step.refs), step)

    workflow = rewrite(case.workflow, watch)
    return Case(workflow, case.script) if workflow.size > case.workflow.size else None
