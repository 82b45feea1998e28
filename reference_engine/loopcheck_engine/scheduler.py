"""Runs the nodes of one level by the states of their incoming edges, until nothing more can run."""

from .errors import NodeError
from .frame import Frame, Visit
from .program import CATCH, NOWHERE, ONWARD, Node

SKIP_COST = 0.1
NOTHING_PASSED: frozenset[str] = frozenset()


def drain(frame: Frame, node: Node | None = None) -> None:
    """Run `node`, then all that becomes ready. This is the hot path, hence the local names."""
    request = frame.request
    clock, record = request.engine.clock, request.record
    parent, queue, edges, paused, finished = frame.row, frame.queue, frame.edges, frame.paused, frame.finished
    started = clock()
    while node is not None or ((queue or frame.skips) and (node := _next_ready(frame)) is not None):
        frame.budget -= 1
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


def advance(frame: Frame, node: Node, taken: str, passed: frozenset[str] = NOTHING_PASSED) -> None:
    """Mark the edges out of a node that has run or been skipped, and queue their targets."""
    edges = frame.edges
    succeeded = taken != NOWHERE and taken != CATCH
    for branch, target, name in node.edges:
        active = branch == taken or (succeeded and branch == ONWARD)
        if target.id in edges:
            edges[target.id][name] = active
        else:
            edges[target.id] = {name: active}
        if active:
            frame.queue.append(target)
        elif target.on_cycle:
            frame.skips[target] = frame.skips.get(target, passed) | passed | {node.id}
        else:
            frame.skips[target] = NOTHING_PASSED


def _next_ready(frame: Frame) -> Node | None:
    """The next node to run. Skips spread only while nothing is queued or paused."""
    queue, skips, edges = frame.queue, frame.skips, frame.edges
    while True:
        if queue:
            node, passed = queue.popleft(), NOTHING_PASSED
        elif skips and not frame.paused:
            node = next(iter(skips))
            passed = skips.pop(node)
        else:
            return None
        arrived = edges.get(node.id)
        if arrived is None or node.id in frame.paused:
            continue
        complete = len(arrived) == len(node.sources)
        if _a_group_is_ready(node, arrived) if node.groups else complete and True in arrived.values():
            del edges[node.id]
            return node
        if complete and node.id not in passed:
            del edges[node.id]
            frame.budget -= SKIP_COST
            advance(frame, node, NOWHERE, passed)


def _a_group_is_ready(node: Node, arrived: dict[str, bool]) -> bool:
    for group in node.groups:
        states = [arrived.get(name) for name in group]
        if True in states and None not in states:
            return True
    return False
