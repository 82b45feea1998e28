"""Writes `work`, which stands for the probe: it gives each task its output, and logs what the claim is about."""

from collections.abc import Iterator

from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, indent
from loopcheck.adapters.langgraph.export.needs import THREAD_ID, ScriptNeeds, thread_id
from loopcheck.contract.claims import RanWithin, Saw
from loopcheck.contract.conversation import Continue, Crash, Place, RespondAt
from loopcheck.errors import UsageError
from loopcheck_strategies.workflow import Task


def _has_lanes(needs: ScriptNeeds) -> bool:
    labels = needs.source.labels
    return any(isinstance(step, Task) and labels.has_lane(step.id) for step in labels.steps.values())


def task_key(needs: ScriptNeeds, place: Place) -> str:
    return constant((place.step, *place.lane) if _has_lanes(needs) else place.step)


def work_function(needs: ScriptNeeds) -> Iterator[str]:
    if "work" not in needs.source.names:
        return
    lanes, claim = _has_lanes(needs), needs.claim
    reads = any(isinstance(step, Task) and step.reads for step in needs.source.labels.steps.values())
    parameters = commas("step", "saw=()" if reads or lanes else "", "lane=()" if lanes else "")
    key = "(step, *lane)" if lanes else "step"
    body = []
    if needs.logs_tasks:
        yield "ran = []"
        body = needs.in_own_run([f"ran.append({key})"])
    if isinstance(claim, Saw | RanWithin):
        yield "seen = []"
        saw = f"saw[{claim.slot}]" if isinstance(claim, Saw) else "list(saw)" if reads or lanes else "[]"
        body = needs.in_own_run([f"if {key} == {task_key(needs, claim.task)}:", f"    seen.append({saw})"])
    if needs.has(Crash, Continue):
        body.insert(0, 'reach("task")')
    outputs = _outputs(needs)
    if needs.has(Crash, RespondAt) and any(len(set(row)) > 1 for row in outputs.values()):
        raise UsageError("this adapter cannot export work that is done again and whose output varies")
    distinct = {output for row in outputs.values() for output in row} or {'"done"'}
    if len(distinct) == 1:
        body.append(f"return {distinct.pop()}")
    else:
        rows = (f"{task}: cycle([{commas(*(row if len(set(row)) > 1 else row[:1]))}])" for task, row in outputs.items())
        yield f"outputs = {{{commas(*rows)}}}"
        body.append(f"return next(outputs[{commas(THREAD_ID if needs.two_runs else '', key)}])")
    yield "\n".join([f"def work({parameters}):", *indent(body)])


def _outputs(needs: ScriptNeeds) -> dict[str, list[str]]:
    """What each task gives, in turn."""
    table = {}
    for run, expected in enumerate(needs.expected if needs.two_runs else needs.expected[:1]):
        for place, occurrences in expected.by_place.items():
            if isinstance(occurrences[0].step, Task):
                key = task_key(needs, Place(*place))
                table[f"({thread_id(run)}, {key})" if needs.two_runs else key] = [
                    constant(one.output) for one in occurrences
                ]
    return table
