"""Which features a case uses, and whether an engine has them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from loopcheck_strategies.actions import Mishap
from loopcheck_strategies.agents import agent_features
from loopcheck_strategies.analysis import has_own_stop, may_skip_result, steps_inside
from loopcheck_strategies.capabilities import Capabilities, Feature
from loopcheck_strategies.case import Case, Script
from loopcheck_strategies.oracle import Expected
from loopcheck_strategies.sizes import beyond_limits
from loopcheck_strategies.values import Json, json_type, show
from loopcheck_strategies.workflow import (
    Agent,
    Ask,
    Attempt,
    Block,
    Call,
    Const,
    Fail,
    ForEach,
    If,
    Interview,
    Parallel,
    Ref,
    Repeat,
    Reply,
    Set,
    Step,
    Stop,
    Subworkflow,
    Task,
    Workflow,
)


def features_of(step: Step) -> tuple[Feature, ...]:
    """The features that the step itself needs."""
    match step:
        case Task() | Reply() | Interview() | If() | Stop() | Parallel() | Call() | Attempt():
            return (step.kind,)
        case Ask():
            return ("ask", "select") if step.options else ("ask",)
        case Set():
            return ("set", "add") if step.add else ("set",)
        case Fail():
            return ("caught-fail",) if step.caught else ("fail",)
        case Agent():
            return agent_features(step)
        case Repeat():
            return ("repeat", "last-result") if step.result else ("repeat",)
        case ForEach():
            used: dict[Feature, bool] = {
                "for_each": True,
                "concurrent": step.concurrent,
                "collect": step.collect,
                "last-result": bool(step.result) and not step.collect,
                "skipped-result": may_skip_result(step),
                "dynamic-items": isinstance(step.items, Ref),
            }
            return tuple(feature for feature, is_used in used.items() if is_used)
        case _:
            assert_never(step)


def features_within(subworkflows: Sequence[Subworkflow]) -> dict[str, frozenset[Feature]]:
    """For each sub-workflow, the features of all that a call to it runs."""
    within: dict[str, frozenset[Feature]] = {}
    for sub in subworkflows:
        within[sub.name] = frozenset(_features_in(sub.body, within))
    return within


def _features_in(block: Block, within: dict[str, frozenset[Feature]]) -> Iterator[Feature]:
    for step in block:
        yield from features_of(step)
        yield from _features_below(step, within)


def _features_below(step: Step, within: dict[str, frozenset[Feature]]) -> Iterator[Feature]:
    if isinstance(step, Call):
        yield from within[step.workflow]
    for inner in step.blocks:
        yield from _features_in(inner, within)


def value_features(value: Json) -> set[Feature]:
    if isinstance(value, list | dict):
        return set().union(*map(value_features, value.values() if isinstance(value, dict) else value))
    if value is None:
        return {"null"}
    return {"two-number-types"} if isinstance(value, float) and value.is_integer() else set()


def run_features(expected: Expected) -> set[Feature]:
    """The features that show only when the workflow runs."""
    features: set[Feature] = set()
    for old, new in expected.writes:
        if json_type(old) is not json_type(new):
            features.add("retyping")
    for items in expected.lists:
        if not items:
            features.add("empty-loop")
        elif len(set(map(json_type, items))) > 1:
            features.add("mixed-items")
    return features


def needed_features(case: Case, expected: Iterable[Expected]) -> set[Feature]:
    workflow = case.workflow
    within = features_within(workflow.subworkflows)
    needed = {*_features_in(workflow.body, within), *_reference_features(workflow), *_script_features(case.script)}
    values = (*constants(workflow), *map(list, case.script.answers.values()))
    values += tuple(amendment.value for amendment in case.script.amendments)
    return needed.union(*map(value_features, values), *map(run_features, expected))


def unsupported(case: Case, expected: Sequence[Expected], capabilities: Capabilities) -> str | None:
    """Why the engine cannot run this valid case, or None if it can."""
    if lacking := needed_features(case, expected) - capabilities.under(case.script.options).features:
        return f"it needs {', '.join(sorted(lacking))}"
    workflow = case.workflow
    within = features_within(workflow.subworkflows)
    for step in workflow.steps():
        for container in features_of(step):
            banned = capabilities.banned_inside(container)
            nested = banned.intersection(_features_below(step, within)) if banned else banned
            if nested := nested if has_own_stop(step) else nested - {"stop"}:
                return f"it has {min(nested)} inside {container} ({step.id})"
    mishaps = {action.needs for action in case.script.actions if isinstance(action, Mishap)}
    if mishaps and (ruled_out := mishaps & ruled_out_by_containers(workflow, capabilities)):
        return f"it has {min(ruled_out)}, which could strike inside a container where the engine rules it out"
    for amendment in case.script.amendments:
        if amendment.ask in closed_to_amendments(workflow, capabilities):
            return f"it amends a variable at {amendment.ask}, inside a container where the engine cannot"
    for name, value in case.script.options.items():
        if value not in capabilities.options.get(name, ()):
            return f"it sets the option {name} to {show(value)}"
    return beyond_limits(case, expected, capabilities)


def ruled_out_by_containers(workflow: Workflow, capabilities: Capabilities) -> set[Feature]:
    """A mishap may strike anywhere in a run, so a ban inside one of the workflow's containers holds for all of it."""
    containers = {feature for step in workflow.steps() for feature in features_of(step)}
    return {banned for container in containers for banned in capabilities.banned_inside(container)}


def closed_to_amendments(workflow: Workflow, capabilities: Capabilities) -> set[str]:
    return steps_inside(workflow, lambda step: any("amend" in capabilities.banned_inside(f) for f in features_of(step)))


def _reference_features(workflow: Workflow) -> Iterator[Feature]:
    steps = list(workflow.steps())
    results = [sub.result for sub in workflow.subworkflows if sub.result]
    if results:
        yield "call-result"
    repeats = {step.id for step in steps if isinstance(step, Repeat)}
    for ref in (*results, *(ref for step in steps for ref in step.refs)):
        if ref.source == "index":
            yield "repeat-index" if ref.name in repeats else "index"


def _script_features(script: Script) -> Iterator[Feature]:
    if script.second_run:
        yield "second-run"
    yield from (action.needs for action in script.actions if action.needs)


def constants(workflow: Workflow) -> Iterator[Json]:
    yield from workflow.variables.values()
    for sub in workflow.subworkflows:
        yield from sub.variables.values()
    for step in workflow.steps():
        match step:
            case Task(output=value) | Set(value=value) | ForEach(items=value) | Call(input=value):
                if isinstance(value, Const):
                    yield value.value
            case Reply() | Ask() | Interview() | If() | Repeat() | Stop() | Parallel() | Fail() | Attempt() | Agent():
                pass
            case _:
                assert_never(step)
