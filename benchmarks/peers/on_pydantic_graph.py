"""pydantic-graph, with instrumentation off and one event loop for all runs. It has no pause."""

import asyncio
from functools import reduce
from operator import or_
from typing import Any

from pydantic_graph import BaseNode, End, GraphBuilder, GraphRunContext

from benchmarks.shapes import END, SHAPES, State, Step, updates_of
from benchmarks.work import Work


def _node_class(step: Step, classes: dict[str, Any]) -> Any:
    updates, choose, onward = updates_of(step), step.choose, step.then[0]

    async def run(self: Any, ctx: GraphRunContext[State, None]) -> Any:
        ctx.state.update(updates(ctx.state))
        target = choose(ctx.state["n"]) if choose else onward
        return End(ctx.state) if target == END else classes[target]()

    return type(step.name, (BaseNode,), {"run": run})


def dispatch(name: str) -> Work:
    shape = SHAPES[name]
    classes: dict[str, Any] = {END: End[State]}
    classes.update({step.name: _node_class(step, classes) for step in shape.steps})
    first = classes[shape.steps[0].name]
    builder = GraphBuilder(name="shape", state_type=dict, input_type=first, output_type=dict, auto_instrument=False)
    for step in shape.steps:
        # The edges are read from the annotation.
        classes[step.name].run.__annotations__["return"] = reduce(or_, [classes[target] for target in step.then])
        builder.add(builder.node(classes[step.name]))
    builder.add(builder.edge_from(builder.start_node).to(first))
    graph, runner = builder.build(), asyncio.Runner()
    return shape.checked(lambda: runner.run(graph.run(state=shape.first_state, inputs=first())))
