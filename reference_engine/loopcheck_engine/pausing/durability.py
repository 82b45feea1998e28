"""The decisions of a `ChatStore`: what a journal replays, who may go ahead, and what an old save is good for."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import AnswerError
from ..host import Ask
from ..program import Json


class Result(NamedTuple):
    """How one call of an injected node kind ended."""

    outputs: Json
    points: float
    seconds: float
    error: str | None = None


@dataclass(slots=True)
class Journal:
    """A request that has not been committed. Running it again with these results repeats no work."""

    answers: dict[str, str]
    """By ask id, or under the empty text for a bare message."""
    results: list[Result] = field(default_factory=list)


class Durability:
    def admit(self, answers: Collection[str], under_way: Collection[str]) -> bool:
        """Whether a request has to take its turn. One for an ask that is being answered is refused."""
        if any(ask_id in under_way for ask_id in answers):
            raise AnswerError("another request is answering this ask")
        return True

    def replayed(self, journal: Journal, position: int) -> Result | None:
        return journal.results[position] if position < len(journal.results) else None

    def step_raised(self, journal: Journal) -> None:
        """The journal stays as it is, so that the request goes on from this step."""

    def after_commit(self, write: Callable[[], None]) -> None:
        """The commit has dropped the journal in the same write."""

    def to_finish(self, journal: Journal, pending: list[Ask]) -> Journal:
        return journal

    def check_current(self, saved: list[Ask], pending: list[Ask]) -> None:
        """Ids are never reused, so a save is current if it has the same open asks."""
        if [ask.id for ask in saved] != [ask.id for ask in pending]:
            raise AnswerError("the save is out of date")

    def fork_answers(self, answers: Mapping[str, str], earlier: Mapping[str, str]) -> Mapping[str, str]:
        return answers

    def fork_variables(self, saved: Json, latest: Json) -> Json:
        """The variables to set in a fork, beyond those of its save."""
        return {}
