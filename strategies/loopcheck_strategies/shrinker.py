"""Structural shrinking of any case, whichever driver made it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Final

from loopcheck_strategies import reductions
from loopcheck_strategies.capabilities import EVERYTHING, Capabilities
from loopcheck_strategies.case import Case, InvalidCase, Script
from loopcheck_strategies.edits import rewrite, substitute, values_in, with_only, with_values
from loopcheck_strategies.grammar import Drawn
from loopcheck_strategies.minimise import fewest, least, simplest
from loopcheck_strategies.support import unsupported
from loopcheck_strategies.tidy import renumbered, tidy
from loopcheck_strategies.validity import validate
from loopcheck_strategies.values import Json, same
from loopcheck_strategies.workflow import (
    Ask,
    Block,
    Call,
    Condition,
    Const,
    ForEach,
    If,
    Interview,
    Parallel,
    Repeat,
    Step,
    Task,
    Workflow,
)

DEFAULT_BUDGET: Final = 400


class StopShrinking(Exception):
    """`still_fails` may raise this to keep the smallest case so far."""


def shrink(
    case: Case,
    still_fails: Callable[[Case], bool],
    *,
    capabilities: Capabilities = EVERYTHING,
    budget: int = DEFAULT_BUDGET,
    suspects: Iterable[Collection[str]] = (),
) -> Case:
    """A small case for which `still_fails` holds.

    It is called at most `budget` times, with valid cases within `capabilities`, and never twice with the same one.
    Each of `suspects` names steps that may be enough to fail, which spares removing the others one by one.
    """
    shrinker = _Shrinker(case, still_fails, capabilities, budget)
    with suppress(StopShrinking):
        shrinker.run(suspects)
    return shrinker.best


class _Shrinker:
    def __init__(
        self, case: Case, still_fails: Callable[[Case], bool], capabilities: Capabilities, budget: int
    ) -> None:
        self.best = case
        self.still_fails = still_fails
        self.capabilities = capabilities
        self.budget = budget
        self.tried = {repr(case)}
        self.kept: Sequence[str] = ()

    def run(self, suspects: Iterable[Collection[str]]) -> None:
        self.keep_needed_variables()
        self.take(Case(self.best.workflow, replace(self.best.script, second_run=False)))
        self.take_first(self.with_workflow(with_only(self.best.workflow, steps)) for steps in suspects)
        self.take(self.without_unexecuted())
        self.exhaust(self.halves)
        self.lower_counts()
        self.exhaust_scripts(reductions.coarser_moves)
        before = None
        while before is not self.best:
            before = self.best
            self.each_step(self.smaller)
            self.each_step(self.simpler)
            self.lower_counts()
            self.fewer_options()
            self.exhaust_scripts(reductions.simpler_answers, reductions.fewer_moves, reductions.simpler_moves)
            self.exhaust(self.simpler_scopes)
            if before is self.best:
                self.simplify_values()
        with suppress(InvalidCase):  # a new name may turn one item into another
            final = renumbered(self.best)
            self.kept = sorted(_variable_names(final))
            self.take(final)

    def take(self, candidate: Case) -> bool:
        return self.take_first([candidate])

    def take_first(self, candidates: Iterable[Case]) -> bool:
        for candidate in (tidy(edited, self.kept) for edited in candidates):
            key = repr(candidate)
            if key in self.tried:
                continue
            self.tried.add(key)
            if not self.can_run(candidate):
                continue
            if self.budget <= 0:
                raise StopShrinking
            self.budget -= 1
            if self.still_fails(candidate):
                self.best = candidate
                return True
        return False

    def can_run(self, case: Case) -> bool:
        try:
            validate(case)
            return bool(case.workflow.body) and not unsupported(case, Drawn.of(case).expected, self.capabilities)
        except InvalidCase:
            return False

    def exhaust(self, candidates: Callable[[], Iterable[Case]]) -> None:
        while self.take_first(candidates()):
            pass

    def exhaust_scripts(self, *passes: Callable[[Script], Iterable[Script]]) -> None:
        """One pass after another, so that a success in one does not repeat the failures of those before."""
        for scripts in passes:
            while self.take_first(Case(self.best.workflow, script) for script in scripts(self.best.script)):
                pass

    def each_step(self, candidates: Callable[[Step], Iterable[Case]]) -> None:
        for step_id in [step.id for step in self.best.workflow.steps()]:
            while step := self.find(step_id):
                if not self.take_first(candidates(step)):
                    break

    def find(self, step_id: str) -> Step | None:
        return next((step for step in self.best.workflow.steps() if step.id == step_id), None)

    def with_workflow(self, workflow: Workflow) -> Case:
        return Case(workflow, self.best.script)

    def keep_needed_variables(self) -> None:
        """An engine also saves a variable that no step reads, so the failure may need one."""

        def fails_with_only(names: Sequence[str]) -> bool:
            before, self.kept = self.kept, names
            if not (fails := self.take(self.best)):
                self.kept = before
            return fails

        self.kept = sorted(_variable_names(self.best) - _variable_names(tidy(self.best)))
        if self.kept and not fails_with_only(()):
            fewest(self.kept, fails_with_only)

    def without_unexecuted(self) -> Case:
        executed = set()
        for expected in Drawn.of(self.best).expected:
            executed |= {occurrence.step.id for occurrence in expected.occurrences}
            executed |= {step.id for step, _ in expected.effects}

        def prune(step: Step) -> Block:
            return () if step.id not in executed and reductions.is_dropped_if_unexecuted(step) else (step,)

        return self.with_workflow(rewrite(self.best.workflow, prune))

    def halves(self) -> Iterator[Case]:
        """Drop many steps at once, which pays while the workflow is large."""
        workflow = self.best.workflow
        if len(workflow.body) > 3:
            middle = len(workflow.body) // 2
            for half in (workflow.body[:middle], workflow.body[middle:]):
                yield self.with_workflow(replace(workflow, body=half))

    def lower_counts(self) -> None:
        """Find the threshold of whatever there are many of. It comes early, since it makes every later try cheaper."""
        for step_id in [step.id for step in self.best.workflow.steps()]:
            if step := self.find(step_id):
                self.lower_count(step)
        for name, answers in self.best.script.answers.items():
            self.thin_out(answers, partial(_with_answers, self.best, name))
        if len(self.best.workflow.body) > 2 * reductions.FEW:
            case = self.best
            self.thin_out(case.workflow.body, lambda body: Case(replace(case.workflow, body=tuple(body)), case.script))

    def lower_count(self, step: Step) -> None:
        case = self.best

        def changed(**fields: Any) -> Case:
            return Case(substitute(case.workflow, step.id, (replace(step, **fields),)), case.script)

        match step:
            case Repeat(limit=limit) if limit > 3:
                least(limit, lambda lower: self.take(changed(limit=lower)))
            case If(condition=Condition(ref, int(late))) if late > 3:
                least(late, lambda lower: self.take(changed(condition=Condition(ref, lower))), low=0)
            case ForEach(items=Const(items)):
                self.thin_out(items, lambda fewer: _within(changed(items=Const(fewer)), step.id, len(fewer)))
            case Task():
                self.thin_out(step.reads, lambda fewer: changed(reads=tuple(fewer)))
                if isinstance(step.output, Const) and isinstance(step.output.value, list) and self.best is case:
                    self.thin_out(step.output.value, lambda fewer: changed(output=Const(fewer)))
            case Parallel():
                self.thin_out(step.branches, lambda fewer: changed(branches=tuple(fewer)))
            case Interview():
                self.thin_out(step.body, lambda fewer: changed(body=tuple(fewer)))
            case Ask():
                self.thin_out(step.options, lambda fewer: changed(options=tuple(fewer)))

    def thin_out(self, members: Sequence[Any], case_with: Callable[[list[Any]], Case]) -> None:
        if len(members) > reductions.FEW:
            fewest(members, lambda fewer: self.take(case_with(fewer)))

    def simplify_values(self) -> None:
        """Equal values change together, since the bug may need them equal."""
        for value in {repr(value): value for value in values_in(self.best)}.values():
            simplest(value, partial(self.take_in_place_of, self.best, value))

    def take_in_place_of(self, case: Case, old: Json, new: Json) -> bool:
        return self.take(with_values(case, lambda value: new if same(value, old) else value))

    def smaller(self, step: Step) -> Iterator[Case]:
        workflow = self.best.workflow
        for steps in reductions.smaller_steps(step):
            yield self.with_workflow(substitute(workflow, step.id, steps))
        if isinstance(step, Call):
            called = workflow.called_by(step)
            yield self.with_workflow(_declare(substitute(workflow, step.id, called.body), called.variables))

    def simpler(self, step: Step) -> Iterator[Case]:
        for simpler in reductions.simpler_steps(step):
            yield self.with_workflow(substitute(self.best.workflow, step.id, (simpler,)))

    def fewer_options(self) -> None:
        options, defaults = self.best.script.options, self.capabilities.with_defaults({})
        as_default = [name for name, value in options.items() if name in defaults and same(value, defaults[name])]
        if self.take(Case(self.best.workflow, replace(self.best.script, options={}))):
            return
        self.drop_options(as_default)
        self.drop_options([name for name in options if name not in as_default])

    def drop_options(self, names: list[str]) -> None:
        """By halves, since a bug needs few of an engine's many options."""
        script = self.best.script
        rest = {name: value for name, value in script.options.items() if name not in names}
        if names and not self.take(Case(self.best.workflow, replace(script, options=rest))) and len(names) > 1:
            self.drop_options(names[: len(names) // 2])
            self.drop_options(names[len(names) // 2 :])

    def simpler_scopes(self) -> Iterator[Case]:
        workflow = self.best.workflow
        for name, value in workflow.variables.items():
            for simpler in reductions.simpler_json(value):
                yield self.with_workflow(replace(workflow, variables={**workflow.variables, name: simpler}))
        for sub in workflow.subworkflows:
            changed = [replace(sub, result=None)]
            for name, value in sub.variables.items():
                changed += (replace(sub, variables={**sub.variables, name: v}) for v in reductions.simpler_json(value))
            for new in changed:
                subworkflows = tuple(new if old.name == sub.name else old for old in workflow.subworkflows)
                yield self.with_workflow(replace(workflow, subworkflows=subworkflows))


def _variable_names(case: Case) -> set[str]:
    return set(case.workflow.variables).union(*(sub.variables for sub in case.workflow.subworkflows))


def _within(case: Case, loop: str, passes: int) -> Case:
    """What a shortened loop did on a pass that is gone, it does on its last."""

    def moved(step: Step) -> Block:
        if isinstance(step, If) and step.condition.ref == ("index", loop) and isinstance(step.condition.equals, int):
            return (replace(step, condition=Condition(step.condition.ref, min(step.condition.equals, passes - 1))),)
        return (step,)

    return Case(rewrite(case.workflow, moved), case.script)


def _with_answers(case: Case, ask: str, answers: list[Json]) -> Case:
    return Case(case.workflow, replace(case.script, answers={**case.script.answers, ask: tuple(answers)}))


def _declare(workflow: Workflow, variables: dict[str, Json]) -> Workflow:
    """Offer an inlined sub-workflow's variables everywhere. Tidying keeps them only where they are used."""
    subworkflows = tuple(replace(sub, variables=sub.variables | variables) for sub in workflow.subworkflows)
    return Workflow(workflow.body, workflow.variables | variables, subworkflows)
