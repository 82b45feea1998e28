"""pydantic-graph, with instrumentation off and one event loop for all runs. It has no pause."""

import asyncio
from dataclasses import dataclass

from pydantic_graph import BaseNode, End, GraphBuilder, GraphRunContext

from benchmarks.work import NODES, Work, bump, dispatching


@dataclass
class _Node(BaseNode[None, None, int]):
    n: int


class _First(_Node):
    async def run(self, ctx: GraphRunContext[None, None]) -> "_Second":
        return _Second(bump(self.n))


class _Second(_Node):
    async def run(self, ctx: GraphRunContext[None, None]) -> "_Third":
        return _Third(bump(self.n))


class _Third(_Node):
    async def run(self, ctx: GraphRunContext[None, None]) -> "_Fourth":
        return _Fourth(bump(self.n))


class _Fourth(_Node):
    async def run(self, ctx: GraphRunContext[None, None]) -> "_Fifth":
        return _Fifth(bump(self.n))


class _Fifth(_Node):
    async def run(self, ctx: GraphRunContext[None, None]) -> _First | End[int]:
        n = bump(self.n)
        return _First(n) if n < NODES else End(n)


def dispatch() -> Work:
    builder = GraphBuilder(name="loop", input_type=_First, output_type=int, auto_instrument=False)
    for node in (_First, _Second, _Third, _Fourth, _Fifth):
        builder.add(builder.node(node))
    builder.add(builder.edge_from(builder.start_node).to(_First))
    graph, runner = builder.build(), asyncio.Runner()
    return dispatching(lambda: runner.run(graph.run(inputs=_First(0))))
