"""The states of a level's edges, and which node they let run next."""

from .frame import SKIP_COST, Frame
from .program import CATCH, NOWHERE, ONWARD, Node

NOTHING_PASSED: frozenset[str] = frozenset()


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


def next_ready(frame: Frame) -> Node | None:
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
