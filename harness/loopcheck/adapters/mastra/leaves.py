"""Compiles the steps that hold no block. Each becomes one Mastra step."""

from typing import TypeAlias

from loopcheck.adapters.mastra.scope import CALLER_LANE, Scope, literal
from loopcheck_strategies.analysis import visible_outputs
from loopcheck_strategies.workflow import Ask, Fail, Interview, Ref, Reply, Set, Stop, Task

Leaf: TypeAlias = Task | Ask | Interview | Reply | Set | Stop | Fail


def outputs_of(leaf: Leaf) -> list[Ref]:
    return list(visible_outputs((leaf,)))


def leaf_step(leaf: Leaf, scope: Scope) -> str:
    schema = f", z.enum({literal(leaf.options)})" if isinstance(leaf, Ask) and leaf.options else ""
    return f"step({literal(scope.prefix + leaf.id)}, async (c) => {_body(leaf, scope)}{schema})"


def _body(leaf: Leaf, scope: Scope) -> str:
    match leaf:
        case Task():
            return f"task({literal(leaf.id)}, [{', '.join(map(scope.read, leaf.reads))}], {scope.lane_list()})"
        case Ask() | Interview():
            asks = [ref.name for ref in outputs_of(leaf)]
            return f"ask(c, {literal(asks)}, {{ lane: {scope.lane_list()}{_iteration(leaf, scope)} }})"
        case Reply():
            return f"c.writer.write({{ reply: {literal(leaf.id)} }}).then(() => ({{}}))"
        case Set():
            old = f"{scope.read(Ref('variable', leaf.variable))} + " if leaf.add else ""
            return f"set(c, {{ [{scope.state_key(leaf.variable)}]: {old}{scope.read(leaf.value)} }})"
        case Stop():
            return f"set(c, {{ [{scope.state_key(scope.stop_flag)}]: true }})"
        case Fail():
            return f"{{ throw new Error({literal(leaf.id)}); }}"


def _iteration(leaf: Leaf, scope: Scope) -> str:
    """How an answer finds one concurrent iteration. A resume has one `forEachIndex`, so a deeper one needs a label."""
    indexed = 0 if CALLER_LANE in scope.lane else 1  # A shared sub-workflow does not know its path.
    if any(loop.concurrent for loop in scope.for_eaches[indexed:]):
        return ", concurrent: { needsLabel: true }"
    for loop in scope.for_eaches[:1]:
        if loop.concurrent:
            path = literal([*scope.workflows[1:], scope.prefix + leaf.id])
            index = f"{scope.read(loop.items)}.indexOf({scope.read(Ref('item', loop.id))})"
            return f", concurrent: {{ step: {path}, forEachIndex: {index} }}"
    return ""
