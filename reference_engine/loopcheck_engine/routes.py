"""Takes nodes that run often without working out their edges again.

From one node and one state of a level's edges, the order of the nodes is fixed up to the next branch. A `Route`
learns that order from `edges.py`, on a frame of its own, and merges the nodes' steps into one function.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice

from .edges import advance, next_ready
from .errors import NodeError
from .frame import RUN_COST, Frame
from .inlining import MAX_UNROLLED, inlined
from .program import ONWARD, Node
from .rows import ROW_CELLS

# Compiling a node costs about as much as running it this often.
HOT_VISITS = 500
# A node that is reached in more states than this is left to the scheduler in the others.
MAX_ROUTES = 64

# A frame's edges, queue and skips, frozen.
Waiting = tuple[
    tuple[tuple[str, tuple[tuple[str, bool], ...]], ...], tuple[Node, ...], tuple[tuple[Node, frozenset[str]], ...]
]
NOTHING_WAITS: Waiting = ((), (), ())
# Given the time, gives the last node's branch or the error of any, and the time at which the last row ended.
Run = Callable[[Frame, float], tuple[str | NodeError, float]]


class Route:
    __slots__ = ("cost", "exits", "first", "ids", "length", "run", "waiting")

    def __init__(self, first: Node | None, waiting: Waiting) -> None:
        self.first = first
        self.waiting = waiting
        self.run: Run | None = None
        self.ids: frozenset[str] = frozenset()
        self.length = self.cost = 0
        # By the last node's branch: the budget spent up to the next route, and that route.
        self.exits: dict[str, tuple[int, Route]] = {}


def follow(frame: Frame, node: Node, started: float) -> tuple[Node | None, NodeError | None, float]:
    """Run from `node` as far as routes lead, and leave the frame as the scheduler would have. Nothing may be paused.

    Gives the node to run next, or one that has failed with its error, and the time at which that node started.
    """
    route, record, finished = _route(frame, node), frame.request.record, frame.finished
    while (run := route.run or _compile(route, frame)) and frame.budget >= route.cost:
        written = len(record)
        taken, started = run(frame, started)
        if not isinstance(taken, str):
            *done, failed = islice(_walk(route, frame), (len(record) - written) // ROW_CELLS + 1)
            assert failed is not None
            finished.update([each.id for each in done if each])
            return failed, taken, started
        finished |= route.ids
        cost, route = route.exits.get(taken) or _explore(route, frame, taken)
        frame.budget -= cost
    _restore(frame, route.waiting)
    return route.first, None, started


def _route(frame: Frame, node: Node | None) -> Route:
    waiting = NOTHING_WAITS
    if frame.edges or frame.queue or frame.skips:
        edges = tuple([(target, tuple(arrived.items())) for target, arrived in frame.edges.items()])
        waiting = edges, tuple(frame.queue), tuple(frame.skips.items())
    if node is None:
        return Route(None, waiting)
    if node.routes is None:
        node.routes = {}
    route: Route | None = node.routes.get(waiting)
    if route is None:
        route = Route(node, waiting)
        if len(node.routes) < MAX_ROUTES:
            node.routes[waiting] = route
        else:
            node.visits = -math.inf
    return route


def _restore(frame: Frame, waiting: Waiting) -> None:
    if frame.edges or frame.queue or frame.skips:
        frame.edges.clear()
        frame.queue.clear()
        frame.skips.clear()
    if waiting is not NOTHING_WAITS:
        edges, queue, skips = waiting
        for target, arrived in edges:
            frame.edges[target] = dict(arrived)
        frame.queue += queue
        frame.skips.update(skips)


def _walk(route: Route, frame: Frame, last_branch: str = ONWARD) -> Iterator[Node | None]:
    """Move a frame along a route and beyond, running nothing. It is at each node as it is when that node starts."""
    _restore(frame, route.waiting)
    node = route.first
    while node is not None:
        yield node
        frame.budget -= RUN_COST
        advance(frame, node, last_branch if node.branches else ONWARD)
        node = next_ready(frame)
    yield None


def _blank(frame: Frame) -> Frame:
    blank = Frame(frame.request, frame.workflow, frame.scope)
    blank.budget = 0
    return blank


def _explore(route: Route, frame: Frame, taken: str) -> tuple[int, Route]:
    blank = _blank(frame)
    following = next(islice(_walk(route, blank, taken), route.length, None))
    route.exits[taken] = -blank.budget, _route(blank, following)
    return route.exits[taken]


def _compile(route: Route, frame: Frame) -> Run | None:
    """None while the route is not worth it, or if it starts with a node that can pause."""
    first = route.first
    if first is None or first.step is None:
        return None
    if first.visits < HOT_VISITS:
        first.visits += 1
        return None
    blank, nodes, cost = _blank(frame), [], 0
    for node in islice(_walk(route, blank), MAX_UNROLLED):
        if node is None or node.step is None:
            break
        nodes.append(node)
        cost = RUN_COST - blank.budget
        if node.branches:
            break
    route.length, route.cost, route.ids = len(nodes), cost, frozenset([node.id for node in nodes])
    route.run = inlined(_in_turn(nodes))
    return route.run


def _in_turn(nodes: list[Node]) -> Run:
    steps = tuple([(node.label, node.step) for node in nodes if node.step])

    def run(frame: Frame, started: float) -> tuple[str | NodeError, float]:
        request = frame.request
        clock, record, parent = request.engine.clock, request.record, frame.row
        try:
            for label, step in steps:
                branch, points, fields = step(frame)
                now = clock()
                record += (None, parent, label, None, now - started, points, None, fields)
                started = now
                frame.points += points
        except NodeError as error:
            return error, started
        return branch, started

    return run
