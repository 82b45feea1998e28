"""What an `agent` step means, in terms of the other steps, and the forms that it may take."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Final
from zlib import crc32

from loopcheck_strategies.capabilities import Feature
from loopcheck_strategies.workflow import Agent, Ask, Block, Condition, If, ModelTurn, Parallel, Ref, Task, ToolCall

APPROVE: Final = "approve"
REJECT: Final = "reject"
EDIT: Final = "edit"


def as_plain_steps(agent: Agent) -> Block:
    """Steps that do the same with no model and no tools."""
    return tuple(step for turn in agent.turns for step in (*turn.model, *_together(turn.calls)))


def _together(calls: tuple[ToolCall, ...]) -> Block:
    branches = tuple(map(_plain_call, calls))
    if len(branches) > 1:
        return (Parallel(_name("parallel", calls[0]), branches),)
    return branches[0] if branches else ()


def _plain_call(call: ToolCall) -> Block:
    if not (call.approval and call.body):
        return call.steps
    return (*call.approval, If(_name("if", call), Condition(Ref("output", call.id), REJECT), (), call.body))


def _name(word: str, call: ToolCall) -> str:
    """A name of its own for each call, which keeps the rule for names however long the call's id is."""
    return f"{word}{crc32(call.id.encode()) % 10**9}"


def results_of(call: ToolCall) -> list[Ref]:
    """What the model may read of a call. The body of one that needs approval may not have run."""
    return [Ref("output", step.id) for step in call.approval or call.body]


def result_places(agent: Agent) -> dict[Ref, tuple[str, int]]:
    """For each output of a tool, the id of its call and its position in that call's result."""
    return {Ref("output", step.id): (call.id, at) for call in agent.calls for at, step in enumerate(call.steps)}


def agent_features(agent: Agent) -> tuple[Feature, ...]:
    approvals = [step for call in agent.calls for step in call.approval]
    if any(isinstance(step, Ask) and EDIT in step.options for step in approvals):
        return ("agent", "approval", "edited-call")
    return ("agent", "approval") if approvals else ("agent",)


def malformations(agent: Agent) -> Iterator[str]:
    for call in agent.calls:
        if len(call.approval) > 1:
            yield f"a tool call of {agent.id} has more than one approval"
        for step in call.approval:
            if isinstance(step, Ask) and not {APPROVE} <= set(step.options) <= {APPROVE, REJECT, EDIT}:
                yield f'{step.id} is an approval, so its options must be "approve" and any of "reject" and "edit"'
        kinds = [step.kind for step in call.steps]
        if kinds != sorted(kinds):
            yield f"a tool of {agent.id} asks after a task, which would rightly run again on resume"


def smaller_agents(agent: Agent) -> Iterator[Agent]:
    """Without a turn or a call, or with an approval as an ask that the tool raises itself."""
    for at, turn in enumerate(agent.turns):
        for turns in ((), *((smaller,) for smaller in _smaller_turns(turn))):
            yield replace(agent, turns=(*agent.turns[:at], *turns, *agent.turns[at + 1 :]))


def _smaller_turns(turn: ModelTurn) -> Iterator[ModelTurn]:
    for at, call in enumerate(turn.calls):
        yield replace(turn, calls=(*turn.calls[:at], *turn.calls[at + 1 :]))
        if call.approval:
            yield replace(turn, calls=(*turn.calls[:at], ToolCall(call.steps), *turn.calls[at + 1 :]))


def asks_in(call: ToolCall) -> list[Ask]:
    return [step for step in call.steps if isinstance(step, Ask)]


def tasks_in(call: ToolCall) -> list[Task]:
    return [step for step in call.steps if isinstance(step, Task)]
