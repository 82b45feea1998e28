"""What a script has to observe for its claim, and what it calls the things that it observes."""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from loopcheck.adapters.langgraph.compiler.source import compile_workflow
from loopcheck.adapters.langgraph.compiler.syntax import indent
from loopcheck.adapters.langgraph.labels import Label
from loopcheck.contract import claims
from loopcheck.contract.conversation import Continue, Crash, Place, Respond, RespondAt, Restore
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import UsageError
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Attempt, Fail

THREAD_ID: Final = 'config["configurable"]["thread_id"]'


def thread_id(run: int) -> str:
    return f'"{run + 1}"'


class ScriptNeeds:
    def __init__(self, reproduction: Reproduction, options: Options) -> None:
        self.options = options
        whole = reproduction.claim
        self.view = whole.view if isinstance(whole, claims.Shows) else None
        self.claim = claim = whole.that if isinstance(whole, claims.Shows) else whole
        self.conversation = calls = reproduction.conversation
        self.actions = [it.request if isinstance(it, Crash | Continue | RespondAt) else it for it in calls]
        """With each mishap's own request in its place."""
        if self.has(Continue) and any(isinstance(step, Attempt) for step in reproduction.workflow.steps()):
            raise UsageError("this adapter cannot export a continued run that has an attempt")
        self.expected = reproduction.expected
        self.reads_record = isinstance(claim, claims.Recorded | claims.Totals) or (
            isinstance(claim, claims.Survives) and claim.reading_record
        )
        self.restores = self.has(Restore, Crash) or any(isinstance(it, Continue) and it.cold for it in calls)
        self.reads_failures = (
            self.reads_record
            and self.view is None
            and any(isinstance(step, Fail) and not step.caught for step in reproduction.workflow.steps())
        )
        self.names_saver = self.restores or self.reads_failures or options["saver"] != "memory"
        saver = "saver" if self.names_saver else "InMemorySaver()"
        conditions = any(isinstance(it, Continue) and it.at == "condition" for it in calls)
        self.source = compile_workflow(
            reproduction.workflow, options, record_is_read=self.reads_record, reports_conditions=conditions, saver=saver
        )
        unchanged = isinstance(claim, claims.Unchanged)
        self.logs_tasks = "work" in self.source.names and (unchanged or isinstance(claim, claims.Ran))
        self.logs_replies = "say" in self.source.names and (
            unchanged or isinstance(claim, claims.Replied | claims.Said)
        )
        self.logs_entries = (
            self.source.streams_record
            and isinstance(claim, claims.Recorded)
            and self.view != "ledger"
            and not self.has(Crash)
        )
        self.two_runs = len({action.run for action in self.actions if not isinstance(action, Restore)}) > 1
        self.question_of_it = "question_of(it)" if self.source.approvals else "it.value"
        self.await_ = "await " if options["async"] else ""

    def has(self, *kinds: type) -> bool:
        return any(isinstance(action, kinds) for action in self.conversation)

    @property
    def logs(self) -> list[str]:
        """The lists in which the script notes what happens."""
        seen = isinstance(self.claim, claims.Saw | claims.RanWithin)
        kept = {"ran": self.logs_tasks, "seen": seen, "replies": self.logs_replies, "ledger": self.logs_entries}
        return [name for name, is_kept in kept.items() if is_kept]

    def call(self, method: str, arguments: str) -> str:
        return f"await graph.a{method}({arguments})" if self.options["async"] else f"graph.{method}({arguments})"

    def operand(self, call: str) -> str:
        return f"({call})" if self.options["async"] else call

    @property
    def state(self) -> str:
        return self.operand(self.call("get_state", "config"))

    def in_own_run(self, lines: Sequence[str]) -> list[str]:
        """Only what the claim's own run does is logged."""
        return [f"if {THREAD_ID} == {thread_id(self.claim.run)}:", *indent(lines)] if self.two_runs else list(lines)

    def answered(self, run: int, before: int) -> Counter[Place]:
        """How often each ask has had its answer before this action."""
        sent = (action for action in self.actions[:before] if isinstance(action, Respond) and not action.stray)
        return Counter(answer.ask.place for action in sent if action.run == run for answer in action.answers)

    def is_over(self, run: int, after: int) -> bool:
        return self.answered(run, after + 1).total() >= len(self.expected[run].asks)

    def question(self, run: int, place: Place, after: int) -> Label:
        """The label that this place should be asking under, once this action is done."""
        asks = self.expected[run].by_place[place.step, place.lane]
        count = self.answered(run, after + 1)[place]
        return self.source.labels.at(place.step, asks[min(count, len(asks) - 1)].path)
