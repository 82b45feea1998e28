"""Writes a workflow for the functional API: ordinary functions, with a `@step` for all that must happen once."""

from string import Template
from typing import Final

from loopcheck.kit import Hooks, Site, walk
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Reply, Task, Workflow

_TASK: Final = """
$step
async def task(label, *arguments):
    return work(*arguments)
"""
_ASK: Final = """
$ask_step
async def ask(label):
    return await get_run_context().request_info({"label": label}, object$request_id)
"""
_SAY: Final = """
$step
async def say(label):
    await get_run_context().add_event(WorkflowEvent("intermediate", data={"reply": label[0]}))
"""
_NOTE: Final = """
$step
async def note(row):
    ctx = get_run_context()
    ctx.set_state("ledger", [*ctx.get_state("ledger", []), row])
"""
_BUILD: Final = """
def build(run, storage):
    return functional_workflow(name=run)(workflow).build(checkpoint_storage=storage)
"""


def functional_source(workflow: Workflow, options: Options, ledger: bool) -> str:
    explicit = options["ids"] == "explicit"
    step = "@step(replay_key=lambda label, *_: json.dumps(label))" if explicit else "@step"
    kinds = {it.kind for it in workflow.steps()}
    steps = _TASK * ("task" in kinds) + _ASK + _SAY * ("reply" in kinds) + _NOTE * ledger
    head = Template(steps).substitute(
        step=step,
        ask_step=step if options["style"] == "functional" else "",
        request_id=", request_id=json.dumps(label)" * explicit,
    )
    return "\n".join([head, walk(workflow, _Spelling(ledger)), _BUILD])


class _Spelling(Hooks):
    def __init__(self, ledger: bool) -> None:
        super().__init__(asynchronous=True)
        self._ledger = ledger

    def task(self, step: Task, site: Site, arguments: str) -> str:
        return f"await task({site.label(step.id)}, {arguments})"

    def reply(self, step: Reply, site: Site) -> str:
        return f"await say({site.label(step.id)})"

    def note(self, row: str) -> list[str]:
        return [f"await note({row})"] * self._ledger
