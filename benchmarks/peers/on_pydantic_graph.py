"""pydantic-graph, with instrumentation off and one event loop for all runs. It has no pause."""

import asyncio
from itertools import pairwise

from pydantic_graph import GraphBuilder, StepContext

from benchmarks.work import BODY_NODES, NODES, Work, bump, dispatching


async def _node(ctx: StepContext[None, None, int]) -> int:
    return bump(ctx.inputs)


def dispatch() -> Work:
    builder = GraphBuilder(name="loop", input_type=int, output_type=int, auto_instrument=False)
    steps = [builder.step(_node, node_id=f"node{number}") for number in range(BODY_NODES)]
    builder.add_edge(builder.start_node, steps[0])
    for source, target in pairwise(steps):
        builder.add_edge(source, target)
    again = builder.match(int, matches=lambda n: n < NODES).to(steps[0])
    builder.add_edge(steps[-1], builder.decision().branch(again).branch(builder.match(int).to(builder.end_node)))
    graph, runner = builder.build(), asyncio.Runner()
    return dispatching(lambda: runner.run(graph.run(inputs=0)))
