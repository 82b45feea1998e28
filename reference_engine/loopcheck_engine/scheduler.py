"""Runs the nodes of one level by the states of their incoming edges, until nothing more can run."""

from .edges import advance, next_ready
from .errors import NodeError
from .frame import RUN_COST, Frame, Visit
from .program import CATCH, NOWHERE, Node
from .routes import HOT_VISITS, follow


def drain(frame: Frame, node: Node | None = None) -> None:
    """Run `node`, then all that becomes ready. This is the hot path, hence the local names."""
    request = frame.request
    clock, record = request.engine.clock, request.record
    parent, queue, edges, paused, finished = frame.row, frame.queue, frame.edges, frame.paused, frame.finished
    started = clock()
    while node is not None or ((queue or frame.skips) and (node := next_ready(frame)) is not None):
        if node.visits < HOT_VISITS:
            node.visits += 1
        elif node.step and not paused:
            node, failure, started = follow(frame, node, started)
            if node is None:
                return
            if failure:
                frame.budget -= RUN_COST
                _fail(frame, node, failure, started)
                node, started = None, clock()
                continue
        frame.budget -= RUN_COST
        step = node.step
        if step is None or frame.budget < 0:
            _visit(frame, node, started)
            if request.halted:
                return
            node, started = None, clock()
            continue
        try:
            branch, points, fields = step(frame)
        except NodeError as error:
            _fail(frame, node, error, started)
            node, started = None, clock()
            continue
        now = clock()
        record += (None, parent, node.label, None, now - started, points, None, fields)
        started = now
        frame.points += points
        finished.add(node.id)
        if node.successor is None or edges or queue or paused:
            if node.edges:
                advance(frame, node, branch)
            node = None
        else:
            # Nothing else is under way, so the next node may run without a trip through the queue.
            node = node.successor


def begin(frame: Frame, entries: tuple[Node, ...]) -> None:
    for node in entries:
        if not frame.request.halted:
            drain(frame, node)


def _visit(frame: Frame, node: Node, started: float) -> None:
    """Start a node that can pause, unless a limit forbids it."""
    engine = frame.request.engine
    if frame.budget < 0:
        _halt(frame, node, f"the limit of {engine.limits.node_runs} node runs in one request was reached", started)
    elif node.plan.nests and frame.depth >= engine.limits.depth:
        _halt(frame, node, f"the limit of {engine.limits.depth} levels of nesting was reached", started)
    else:
        try:
            settle(frame, node, engine.seams.handlers[node.kind].start(frame, node), started)
        except NodeError as error:
            _fail(frame, node, error, started)


def _halt(frame: Frame, node: Node, message: str, started: float) -> None:
    frame.request.halted = message
    _fail(frame, node, NodeError(message), started)


def _fail(frame: Frame, node: Node, error: NodeError, started: float) -> None:
    settle(frame, node, Visit(frame.request.new_id(), error.points, error=error.message), started)


def settle(frame: Frame, node: Node, outcome: Visit, started: float) -> None:
    """Record an outcome, and go on from the node unless it has paused."""
    request = frame.request
    error = request.halted or outcome.error
    caught = node.catches and not request.halted
    if outcome.row is not None:
        seconds = request.engine.clock() - started
        failure = None if error is None else (error, caught)
        request.record += (outcome.row, frame.row, node.label, None, seconds, outcome.points, failure, outcome.result)
    frame.points += outcome.points
    if error is None and outcome.pause is not None:
        request.engine.seams.levels.park(frame, node, outcome.pause)
        return
    frame.paused.pop(node.id, None)
    frame.finished.add(node.id)
    if error is None:
        node.write(frame.scope.outputs, outcome.result or {})
        advance(frame, node, outcome.branch)
        return
    frame.error = error
    if frame.parent is None:
        request.error = error
    node.write(frame.scope.outputs, {**(outcome.result or {}), "system_error_text": error})
    advance(frame, node, CATCH if caught else NOWHERE)
