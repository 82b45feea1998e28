"""The smaller or simpler things that a step, a value or a script could be, boldest first."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final, assert_never

from loopcheck_strategies.actions import (
    Action,
    AmendVariable,
    AnswerAsk,
    AnswerOldSave,
    CrashRequest,
    FailOnce,
    Move,
    OverlapAnswers,
    RestoreEngine,
    SendStray,
)
from loopcheck_strategies.agents import as_plain_steps, smaller_agents
from loopcheck_strategies.case import Script
from loopcheck_strategies.values import Json, same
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
    Step,
    Stop,
    Task,
    Value,
)

PLAIN: Final = "x"
"""The value that triggers nothing."""
FEW: Final = 6
"""Up to this many of anything are tried one by one. More are first cut down by binary search."""


def without_each(items: tuple[Json, ...]) -> Iterator[tuple[Json, ...]]:
    for index in reversed(range(len(items))):
        yield items[:index] + items[index + 1 :]


def is_dropped_if_unexecuted(step: Step) -> bool:
    """Whether the shrinker's first, coarse pass drops the step if the oracle never executes it."""
    match step:
        case Task() | Ask() | Reply() | Set():
            return True
        case Interview() | If() | ForEach() | Repeat() | Stop() | Parallel() | Call() | Fail() | Attempt() | Agent():
            return False
        case _:
            assert_never(step)


def smaller_steps(step: Step) -> Iterator[Block]:
    yield ()
    match step:
        case If():
            yield from filter(None, step.blocks)
        case ForEach() | Repeat() | Attempt() | Interview():
            yield step.body
        case Parallel():
            yield tuple(inner for branch in step.branches for inner in branch)
            if 2 < len(step.branches) <= FEW:
                yield from ((replace(step, branches=fewer),) for fewer in without_each(step.branches))
        case Agent():
            yield as_plain_steps(step)
            yield from ((smaller,) for smaller in smaller_agents(step))
        case Task() | Reply() | Set() | Ask() | Stop() | Call() | Fail():
            pass
        case _:
            assert_never(step)


def simpler_steps(step: Step) -> Iterator[Step]:
    match step:
        case Task():
            yield from _simpler_tasks(step)
        case Ask():
            if step.options:
                yield Ask(step.id)
            if 2 < len(step.options) <= FEW:
                yield from (replace(step, options=fewer) for fewer in without_each(step.options))
        case Set():
            yield replace(step, add=False)
            yield from (replace(step, value=value) for value in simpler_values(step.value))
        case ForEach():
            yield from _simpler_for_eaches(step)
        case Repeat():
            yield ForEach(step.id, Const(_plain_items(step.limit)), step.body, result=step.result)
            yield replace(step, result=None)
            yield replace(step, until=None)
            yield from (replace(step, limit=limit) for limit in range(1, min(step.limit, 4)))
        case Call():
            yield from (replace(step, input=value) for value in simpler_values(step.input))
        case Agent():
            yield replace(step, reorder=False)
        case Reply() | Interview() | If() | Stop() | Parallel() | Fail() | Attempt():
            pass
        case _:
            assert_never(step)


def simpler_values(value: Value) -> Iterator[Value]:
    yield from map(Const, simpler_json(value.value) if isinstance(value, Const) else [PLAIN])


def simpler_json(value: Json) -> Iterator[Json]:
    if same(value, PLAIN):
        return
    yield PLAIN
    if isinstance(value, int | float) and not same(value, 1):
        yield 1
    if isinstance(value, list) and not same(value, _plain_items(len(value))):
        yield _plain_items(len(value))


def coarser_moves(script: Script) -> Iterator[Script]:
    yield replace(script, second_run=False)
    yield replace(script, moves=())
    if len(script.moves) > 1:
        yield from (replace(script, moves=(move,)) for move in script.moves)


def fewer_moves(script: Script) -> Iterator[Script]:
    yield from coarser_moves(script)
    yield from (replace(script, moves=fewer) for fewer in without_each(script.moves))


def simpler_moves(script: Script) -> Iterator[Script]:
    moves = script.moves
    yield replace(script, moves=tuple(tuple(map(_first_picked, move)) for move in moves))
    for index, move in enumerate(moves):
        for simpler in _simpler_than_move(move):
            yield replace(script, moves=(*moves[:index], simpler, *moves[index + 1 :]))


def simpler_answers(script: Script) -> Iterator[Script]:
    yield replace(script, answers={})
    for name, answers in script.answers.items():
        tagged = ((*answers[:at], f"{name}#{at + 1}", *answers[at + 1 :]) for at in range(len(answers) - 1))
        for changed in ((), *without_each(answers), *tagged):
            yield replace(script, answers={**script.answers, name: changed})


def _first_picked(action: Action) -> Action:
    return replace(action, pick=0) if isinstance(action, AnswerAsk) else action


def _simpler_than_move(move: Move) -> Iterator[Move]:
    for kind in sorted({action.kind for action in move} - {"answer"}, reverse=True):
        yield tuple(action for action in move if action.kind != kind)
    for at, action in enumerate(move):
        yield from ((*move[:at], simpler, *move[at + 1 :]) for simpler in _simpler_actions(action))


def _simpler_actions(action: Action) -> Iterator[Action]:
    match action:
        case AnswerAsk():
            yield replace(action, send="id")
            yield replace(action, pick=0)
        case CrashRequest() | FailOnce():
            yield from (replace(action, nth=nth) for nth in range(1, min(action.nth, 9)))
        case AmendVariable():
            yield from (replace(action, value=value) for value in simpler_json(action.value))
        case RestoreEngine() | SendStray() | OverlapAnswers() | AnswerOldSave():
            pass
        case _:
            assert_never(action)


def _simpler_tasks(step: Task) -> Iterator[Task]:
    yield Task(step.id)
    yield Task(step.id, step.reads)
    if 1 < len(step.reads) <= FEW:
        yield from (replace(step, reads=(ref,)) for ref in reversed(step.reads))
    yield replace(step, reads=(), points=1)


def _simpler_for_eaches(step: ForEach) -> Iterator[ForEach]:
    yield replace(step, result=None, collect=False)
    yield replace(step, concurrent=False)
    items = step.items.value if isinstance(step.items, Const) else None
    for count in range(1, min(len(items), 3) + 1) if items is not None else (1, 2):
        yield replace(step, items=Const(_plain_items(count)))
    if items and not same(items, _plain_items(len(items))):
        yield replace(step, items=Const(_plain_items(len(items))))
        if 1 < len(items) <= FEW:
            yield from (replace(step, items=Const(list(fewer))) for fewer in without_each(tuple(items)))
        for at, plain in enumerate(_plain_items(len(items)) if len(items) <= FEW else ()):
            yield replace(step, items=Const([*items[:at], plain, *items[at + 1 :]]))


def _plain_items(count: int) -> list[Json]:
    return [chr(ord("a") + index) if index < 20 else f"item{index}" for index in range(count)]
