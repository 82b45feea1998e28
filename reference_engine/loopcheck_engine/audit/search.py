"""A breadth-first search for a conversation in which two engines differ.

While the conversations of one length are few, all go on. Otherwise enough of them go on to bring every answer and
service result, at least once, to every point of the workflow that it can reach. When most of the budget is spent, only
a few go on, so that the end of a long workflow is reached too.
"""

import heapq
import random
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..host import Ask
from ..program import Json, Node, Program
from . import candidates
from .fields import FormField
from .hints import Hints
from .sides import Message, SavedChat, Side, differences

_REQUEST_WORK = 20
_SAVED_BYTES_PER_WORK = 500
_WIDE_SHARE, _COVERING_SHARE = 0.1, 0.6
_WIDE, _NARROW = 64, 2
_MESSAGES_WITHOUT_NEWS = 110  # more than the iterations of FastGPT's longest loop


@dataclass(slots=True)
class Explored:
    requests: int = 0
    longest: int = 0
    complete: bool = True
    """False if some conversations of the generated answers were left untried."""
    asks: dict[Node, Ask] = field(default_factory=dict)


@dataclass(slots=True)
class _SearchState:
    messages: tuple[Message, ...] = ()
    right: SavedChat | None = None
    wrong: SavedChat | None = None
    ask: Ask | None = None
    choices: dict[object, object] = field(default_factory=dict)
    """The latest choice made for each ask and service."""
    point: object = None
    """Where the run has got to, and by which nodes."""


def node_of(program: Program, ask: Ask) -> Node:
    workflow = program.main
    for wrapper in ask.via:
        if wrapper.iteration is None:
            workflow = program.apps[workflow.nodes[wrapper.node].app_id]
    return workflow.nodes[ask.node]


class ConversationSearch:
    def __init__(
        self, program: Program, fields: Sequence[FormField], variables: Json, faults: Sequence[str], budget: int
    ) -> None:
        """The budget counts node runs rather than time, which keeps the result repeatable."""
        self._budget = budget
        self.coverage = Explored()
        self._program = program
        self._right, self._wrong = Side(program, ()), Side(program, faults)
        self._hints = Hints(program)
        free = [entry for entry in fields if entry.key not in variables]
        openings = candidates.openings(program.main.entries[0], free, self._hints)
        self._openings = [Message(text, variables=form | variables) for text, form in openings]
        self._answers: dict[Node, list[str]] = {}
        self._results: dict[Node, list[candidates.ServiceResult]] = {}
        self._covered: dict[object, set[object]] = {}
        self._work = 0
        self._random = random.Random(0)

    def shortest(self) -> tuple[Message, ...] | None:
        level, quiet = [_SearchState()], 0
        while level and quiet < _MESSAGES_WITHOUT_NEWS:
            self.coverage.longest += 1
            longer: dict[object, _SearchState] = {}
            for conversation in level:
                for following, differs in self._continuations(conversation):
                    if differs:
                        return following.messages
                    if following.ask:
                        longer.setdefault((following.right, following.wrong), following)
                    if self._work > self._budget:
                        self.coverage.complete = False
                        return None
            level, has_news = self._narrowed(list(longer.values()))
            quiet = 0 if has_news else quiet + 1
        self.coverage.complete &= not level
        return None

    def _continuations(self, before: _SearchState) -> Iterator[tuple[_SearchState, bool]]:
        """Every next message with usual service results, then with each service that this calls being unusual."""
        queue = deque((message, set[Node]()) for message in self._messages(before.ask))
        while queue:
            message, varied = queue.popleft()
            following, differs, services = self._send(before, message)
            yield following, differs
            for node in services:
                if node not in varied:
                    varied.add(node)
                    for result in self._unusual(node):
                        queue.append((replace(message, results={**message.results, node: result}), varied))

    def _messages(self, ask: Ask | None) -> list[Message]:
        if ask is None:
            return self._openings
        node = node_of(self._program, ask)
        if node not in self._answers:
            self._answers[node] = candidates.answers(ask, node, self._hints)
        return [Message(text, ask) for text in self._answers[node]]

    def _unusual(self, node: Node) -> list[candidates.ServiceResult]:
        if node not in self._results:
            self._results[node] = candidates.unusual_results(node, self._hints)
        return self._results[node]

    def _send(self, before: _SearchState, message: Message) -> tuple[_SearchState, bool, list[Node]]:
        right = self._right.respond(before.right, message)
        wrong = self._wrong.respond(before.wrong, message)
        self._work += _REQUEST_WORK + len(right.rows) + len(right.saved.state) // _SAVED_BYTES_PER_WORK
        self.coverage.requests += 1
        self.coverage.asks.update((node_of(self._program, ask), ask) for ask in right.pending)
        choices = {**before.choices, before.ask and before.ask.node: (message.text, repr(message.variables))}
        choices.update((node, repr(message.results.get(node, ()))) for node in right.services)
        ask = right.pending[0] if right.pending else None
        laps = [min(wrapper.iteration or 0, 2) for wrapper in ask.via] if ask else []
        point = (ask and ask.node, *laps, frozenset(row.node for row in right.rows))
        following = _SearchState((*before.messages, message), right.saved, wrong.saved, ask, choices, point)
        return following, any(differences(right, wrong)), right.services

    def _narrowed(self, level: list[_SearchState]) -> tuple[list[_SearchState], bool]:
        """The conversations that go on, in their order, and whether any brought a choice to a new point."""
        kept = self._cover(level)
        others = sorted({*range(len(level))}.difference(kept))
        room = _WIDE if self._work < _WIDE_SHARE * self._budget else _NARROW
        if len(others) > room:
            self.coverage.complete = False
            others = [others[0], *self._random.sample(others[1:], room - 1)]
        return [level[number] for number in sorted([*kept, *others])], bool(kept)

    def _cover(self, level: list[_SearchState]) -> list[int]:
        """Takes the conversation with the most news, in turn. Counts only fall, so just the leader's is renewed."""
        kept: list[int] = []
        most = len(level) if self._work < _COVERING_SHARE * self._budget else _NARROW
        heap = sorted((-len(self._news(conversation)), number) for number, conversation in enumerate(level))
        while heap and len(kept) < most:
            counted, number = heapq.heappop(heap)
            news = self._news(level[number])
            if news and len(news) == -counted:
                kept.append(number)
                self._covered.setdefault(level[number].point, set()).update(news)
            elif news:
                heapq.heappush(heap, (-len(news), number))
        return kept

    def _news(self, conversation: _SearchState) -> set[tuple[object, object]]:
        return conversation.choices.items() - self._covered.get(conversation.point, set())
