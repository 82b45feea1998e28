"""Making an edited case whole again."""

import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from loopcheck_strategies.analysis import variables_read, variables_written
from loopcheck_strategies.case import Case
from loopcheck_strategies.casefile import case_from_json, case_to_json
from loopcheck_strategies.scoping import mend_scopes
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Ask, Block, Call, Ref, Subworkflow, Workflow, walk


def tidy(case: Case, kept: Collection[str] = ()) -> Case:
    """Repair dangling references, and drop what nothing uses: sub-workflows, answers, and variables not in `kept`."""
    workflow = mend_scopes(case.workflow, lambda problem: None)
    called = _called(workflow.body)
    subworkflows: list[Subworkflow] = []
    for sub in reversed(workflow.subworkflows):
        if sub.name in called:
            called |= _called(sub.body)
            subworkflows.insert(0, replace(sub, variables=_used(sub.variables, kept, sub.body, sub.result)))
    workflow = Workflow(workflow.body, _used(workflow.variables, kept, workflow.body), tuple(subworkflows))
    asks = {step.id for step in workflow.steps() if isinstance(step, Ask)}
    answers = {name: values for name, values in case.script.answers.items() if name in asks and values}
    moves = tuple(
        tuple(one for one in move if one.kind != "amend" or (one.ask in asks and one.variable in workflow.variables))
        for move in case.script.moves
    )
    return Case(workflow, replace(case.script, answers=answers, moves=moves))


def renumbered(case: Case) -> Case:
    """The same case with each kind of name counted from 1."""
    workflow = case.workflow
    words = {step.id: "each" if step.kind == "for_each" else step.kind for step in workflow.steps()}
    words |= dict.fromkeys(workflow.variables, "var")
    for sub in workflow.subworkflows:
        words |= {sub.name: "sub"} | dict.fromkeys(sub.variables, "var")
    counts: Counter[str] = Counter()
    new_names = {}
    for name, word in words.items():
        counts[word] += 1
        new_names[name] = f"{word}{counts[word]}"
    # Going through the text also renames the tags, such as "ask7#2", that quote a name.
    text = re.sub(r"\b[a-z_]+\d+\b", lambda found: new_names.get(found[0], found[0]), json.dumps(case_to_json(case)))
    return case_from_json(json.loads(text))


def _called(block: Block) -> set[str]:
    return {step.workflow for step in walk(block) if isinstance(step, Call)}


def _used(variables: dict[str, Json], kept: Collection[str], body: Block, result: Ref | None = None) -> dict[str, Json]:
    names = variables_read(body) | variables_written(body) | ({result.name} if result else set())
    return {name: value for name, value in variables.items() if name in names or name in kept}
