"""A checked case as plain data, from which adapters write reproductions that run without loopcheck."""

from dataclasses import dataclass

from loopcheck.contract.claims import Claim
from loopcheck.contract.conversation import Action, PlainAction
from loopcheck.contract.messages import Record
from loopcheck.contract.requests import Request
from loopcheck.errors import UsageError
from loopcheck_strategies.case import Options
from loopcheck_strategies.oracle import Expected
from loopcheck_strategies.workflow import Workflow


@dataclass(frozen=True)
class Reproduction:
    workflow: Workflow
    options: Options
    requests: list[Request]
    """What the human sent, in order."""
    expected: list[Expected]
    """The right result of each run, indexed by `Request.run`."""
    records: dict[int, Record]
    """What the engine's record of each run should hold, if it keeps one."""
    diverges_at: int | None
    """The index of the request at which things went wrong. A correct engine may not ask what later ones answer."""
    description: str
    """The workflow as pseudo-code and what went wrong. It quotes the engine, so it needs escaping."""
    conversation: list[Action]
    """The calls to make: up to the one that went wrong or, if that shows only at the end, all of them."""
    claim: Claim
    """What to assert after the last call."""
    sentence: str
    """What should have happened, and what did. It needs escaping too."""

    def plain_conversation(self) -> list[PlainAction]:
        """For an exporter that knows no other calls. The error makes loopcheck write a pytest file instead."""
        for action in self.conversation:
            if not isinstance(action, PlainAction):
                raise UsageError(f"this adapter cannot export the action {action.kind!r}")
        return [action for action in self.conversation if isinstance(action, PlainAction)]
