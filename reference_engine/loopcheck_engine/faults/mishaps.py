"""Faults that show only after a crash, a failed step, overlapping requests, an old save or an amendment."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ..host import Ask
from ..pausing.chat_layer import ChatLayer
from ..pausing.durability import Durability, Journal, Result
from ..pausing.snapshot import State
from ..program import Json, Program
from .registry import fault


@fault("recovery-answers-next-ask", "asked-once", "crash-recovery")
class RecoveryAnswersNextAsk(Durability):
    """The journal is dropped in a write after the commit, and recovery gives its answer to the ask that is open."""

    def after_commit(self, write: Callable[[], None]) -> None:
        write()

    def to_finish(self, journal: Journal, pending: list[Ask]) -> Journal:
        if pending and "" not in journal.answers and all(ask.id not in journal.answers for ask in pending):
            return Journal({pending[0].id: next(iter(journal.answers.values()))})
        return super().to_finish(journal, pending)


@fault("journal-lacks-outputs", "variable-preserved", "crash-recovery")
class JournalLacksOutputs(Durability):
    """The journal says that a step ran but not what it gave, so a replayed step has no outputs."""

    def replayed(self, journal: Journal, position: int) -> Result | None:
        result = super().replayed(journal, position)
        return result and result._replace(outputs={})


@fault("replay-is-free", "no-double-count", "crash-recovery")
class ReplayIsFree(Durability):
    """A replayed step costs nothing, although the request that paid for it was never billed."""

    def replayed(self, journal: Journal, position: int) -> Result | None:
        result = super().replayed(journal, position)
        return result and result._replace(points=0)


@fault("failure-drops-journal", "no-restart", "continue-after-failure")
class FailureDropsJournal(Durability):
    """A step that raises rolls back the results before it, so continuing runs those steps again."""

    def step_raised(self, journal: Journal) -> None:
        journal.results.clear()


@fault("failed-step-counts-as-done", "right-ending", "continue-after-failure")
class FailedStepCountsAsDone(Durability):
    """A step is journalled in a `finally`, so continuing passes over the one that raised."""

    def step_raised(self, journal: Journal) -> None:
        journal.results.append(Result({}, 0, 0))


@fault("same-answer-runs-twice", "no-restart", "overlapping-requests")
class SameAnswerRunsTwice(Durability):
    """A second request for the ask that is being answered passes as the lock's owner."""

    def admit(self, answers: Collection[str], under_way: Collection[str]) -> bool:
        return not any(ask_id in under_way for ask_id in answers) and super().admit(answers, under_way)


@fault("lock-per-ask", "asked-once", "overlapping-requests")
class LockPerAsk(Durability):
    """Requests for different asks do not wait for each other, so the last to commit undoes the other."""

    def admit(self, answers: Collection[str], under_way: Collection[str]) -> bool:
        return super().admit(answers, under_way) and not under_way


@fault("old-save-checked-by-node", "answer-once", "old-save")
class OldSaveCheckedByNode(Durability):
    """A save counts as current if it waits at the same nodes, as one from an earlier iteration does."""

    def check_current(self, saved: list[Ask], pending: list[Ask]) -> None:
        if [ask.node for ask in saved] != [ask.node for ask in pending]:
            super().check_current(saved, pending)


@fault("fork-keeps-first-answer", "asked-once", "old-save")
class ForkKeepsFirstAnswer(Durability):
    """The answer that is stored with a pause wins over the one that a fork brings."""

    def fork_answers(self, answers: Mapping[str, str], earlier: Mapping[str, str]) -> Mapping[str, str]:
        return {ask_id: earlier.get(ask_id, text) for ask_id, text in answers.items()}


@fault("fork-shares-variables", "variable-preserved", "old-save")
class ForkSharesVariables(Durability):
    """Variables belong to the chat and not to the save, so a fork sees those of the abandoned branch."""

    def fork_variables(self, saved: Json, latest: Json) -> Json:
        return latest


@fault("amend-shadowed-by-iteration", "variable-preserved", "amendment")
class AmendShadowedByIteration(ChatLayer):
    """An amendment reaches the chat's variables, but a paused iteration's own write to one comes back over it."""

    def amend(self, program: Program, state: State, requested: Mapping[str, Any]) -> State:
        return {**super().amend(program, state, requested), "snapshot": state["snapshot"]}


@fault("falsy-amendment-ignored", "variable-preserved", "amendment")
class FalsyAmendmentIgnored(ChatLayer):
    """An amendment to a falsy value is taken for a field that was left empty."""

    def amend(self, program: Program, state: State, requested: Mapping[str, Any]) -> State:
        return super().amend(program, state, {key: value for key, value in requested.items() if value})
