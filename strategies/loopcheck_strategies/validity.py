"""Whether a case has exactly one right result."""

from collections import Counter
from typing import Final, NoReturn, assert_never

from loopcheck_strategies.actions import AnswerAsk, Mishap
from loopcheck_strategies.agents import malformations
from loopcheck_strategies.analysis import amendable_asks, variables_read, variables_written
from loopcheck_strategies.case import Case, InvalidCase
from loopcheck_strategies.scoping import mend_scopes
from loopcheck_strategies.values import show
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
    Repeat,
    Reply,
    Set,
    Stop,
    Task,
    Workflow,
)

MAX_DEPTH: Final = 40


def validate(case: Case) -> None:
    """Raise `InvalidCase`, naming the step, unless the case follows the static rules of docs/cases.md."""
    workflow = case.workflow
    _check_depth(workflow)
    _check_names(workflow)
    mend_scopes(workflow, _refuse)
    asks = {}
    for step in workflow.steps():
        match step:
            case Ask():
                asks[step.id] = step
                if not all(isinstance(option, str) for option in step.options):
                    _refuse(f"the options of {step.id} must be texts")
            case Parallel():
                _check_branches(step)
            case ForEach():
                _check_for_each(step)
            case Agent():
                _check_agent(step)
            case Task() | Reply() | Set() | Interview() | If() | Repeat() | Stop() | Call() | Fail() | Attempt():
                pass
            case _:
                assert_never(step)
    _check_moves(case)
    for name, answers in case.script.answers.items():
        if name not in asks:
            _refuse(f"the script answers {name}, which is not an ask")
        for answer in answers:
            if asks[name].options and answer not in asks[name].options:
                _refuse(f"the answer {show(answer)} is not an option of {name}")


def _refuse(problem: str) -> NoReturn:
    raise InvalidCase(problem)


def _check_moves(case: Case) -> None:
    for number, move in enumerate(case.script.moves, 1):
        if sum(isinstance(action, AnswerAsk) for action in move) != 1:
            _refuse(f"move {number} of the script should have exactly one action of the kind answer")
        if sum(isinstance(action, Mishap) for action in move) > 1:
            _refuse(f"move {number} of the script has more than one of crash, overlap, old-save and continue")
    for amendment in case.script.amendments:
        if amendment.variable not in case.workflow.variables:
            _refuse(f"the script amends {amendment.variable}, which is not a variable of the main workflow")
        if amendment.ask not in amendable_asks(case.workflow):
            _refuse(f"the script amends at {amendment.ask}, which is not an ask outside all calls, forks and attempts")


def _check_depth(workflow: Workflow) -> None:
    depths: dict[str, int] = {}

    def depth(block: Block, above: int) -> int:
        deepest = above
        for step in block:
            below = depths.get(step.workflow, 0) if isinstance(step, Call) else 0
            if above + below > MAX_DEPTH:
                _refuse(f"{step.id} is nested more than {MAX_DEPTH} deep")
            deepest = max([deepest, above + below, *(depth(inner, above + 1) for inner in step.blocks)])
        return deepest

    for sub in workflow.subworkflows:
        depths[sub.name] = depth(sub.body, 1)
    depth(workflow.body, 0)


def _check_names(workflow: Workflow) -> None:
    names = Counter(step.id for step in workflow.steps())
    names.update(workflow.variables.keys())
    for sub in workflow.subworkflows:
        names.update([sub.name, *sub.variables])
    for name, count in names.items():
        if count > 1:
            _refuse(f"the name {name} is used {count} times")


def _check_agent(step: Agent) -> None:
    if problem := next(malformations(step), None):
        _refuse(problem)


def _check_branches(step: Parallel) -> None:
    written = [variables_written(branch) for branch in step.branches]
    users: Counter[str] = Counter()
    for branch, writes in zip(step.branches, written, strict=True):
        users.update(writes | variables_read(branch))
    for name in sorted(set().union(*written)):
        if users[name] > 1:
            _refuse(f"the branches of {step.id} race on the variable {name}")


def _check_for_each(step: ForEach) -> None:
    if step.collect and not step.result:
        _refuse(f"{step.id} collects but has no result")
    if not step.concurrent:
        return
    items = step.items.value if isinstance(step.items, Const) else None
    if not (isinstance(items, list) and all(isinstance(item, str) and item for item in items)):
        _refuse(f"{step.id} is concurrent, so its items must be a constant list of non-empty texts")
    if len(set(items)) < len(items):
        _refuse(f"{step.id} is concurrent, so its items must be distinct")
    if step.result and not step.collect:
        _refuse(f"{step.id} is concurrent, so it has no last result")
    if raced := variables_written(step.body):
        _refuse(f"the iterations of {step.id} race on the variable {min(raced)}")
