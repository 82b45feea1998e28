"""Task outputs that ride beside a `Date`. A snapshot need only keep its JSON, so a reader coerces it with zod."""

from typing import Final

from loopcheck_strategies.workflow import Ref, Task, Workflow

_MILLISECONDS: Final = 1582938123004


def dated_outputs(workflow: Workflow) -> frozenset[Ref]:
    """Those that only tasks read, since conditions and loops need the bare value."""
    steps = list(workflow.steps())
    needed_bare = {ref for step in steps if not isinstance(step, Task) for ref in step.refs}
    needed_bare |= {called.result for called in workflow.subworkflows if called.result}
    return frozenset({Ref("output", step.id) for step in steps if isinstance(step, Task)} - needed_bare)


def with_date(value: str) -> str:
    return f"{{ value: await {value}, at: new Date({_MILLISECONDS}) }}"


def without_date(held: str) -> str:
    """Anything that has lost its date is left as it is, and so is a wrong value."""
    intact = f"z.coerce.date().safeParse(it?.at).data?.getTime() === {_MILLISECONDS}"
    return f"((it) => ({intact} ? it.value : it))({held})"
