"""Writes the conversation as a straight line of calls. `LangGraphSession` makes the same ones in a campaign."""

from collections.abc import Sequence
from typing import assert_never

from loopcheck.adapters.langgraph.compiler.helpers import INVALID
from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, indent
from loopcheck.adapters.langgraph.export.assertion import ClaimWriter, listings_read, observed
from loopcheck.adapters.langgraph.export.mishaps import RESTART, MishapWriter
from loopcheck.adapters.langgraph.export.needs import THREAD_ID, ScriptNeeds, thread_id
from loopcheck.adapters.langgraph.export.sending import Sending
from loopcheck.adapters.langgraph.labels import Label
from loopcheck.adapters.langgraph.session import reads_as_no_answer
from loopcheck.contract import claims
from loopcheck.contract.conversation import (
    Amend,
    Begin,
    Bookmark,
    Continue,
    Crash,
    Overlap,
    Respond,
    RespondAt,
    Restore,
)
from loopcheck.errors import UsageError


class CallWriter:
    def __init__(self, needs: ScriptNeeds, sending: Sending) -> None:
        self._needs = needs
        self._sending = sending
        self._mishaps = MishapWriter(needs, sending)
        self._strict = needs.options["resuming"] == "strict"
        self._last = len(needs.actions) - 1
        self._sent = {index: action for index, action in enumerate(needs.actions) if not self._is_withheld(index)}
        self._variables = self._name_listings()
        self._claim = ClaimWriter(needs, self._variables)

    def lines(self) -> list[str]:
        lines: list[str] = []
        run, assertion = 0, self._claim.lines()
        for index, action in self._sent.items():
            if not isinstance(action, Restore) and action.run != run:
                run = action.run
                lines.append(f"{THREAD_ID} = {thread_id(run)}")
            asks = self._variables.get(index, "")
            pauses = index < self._last and not self._needs.is_over(run, index)
            match action:
                case Restore():
                    lines.append(RESTART)
                    continue
                case Bookmark():
                    lines += self._mishaps.bookmark(action.run)
                    continue
                case Amend():
                    lines += self._mishaps.amendment(action, asks)
                    continue
                case Overlap():
                    raise UsageError("LangGraph promises nothing for overlapping requests")
                case Begin():
                    message = constant(self._needs.source.inputs)
                    call = self._sending.request(message, asks, resumes=False, pauses=pauses)
                case Respond():
                    lines += self._before(index, action)
                    call = self._respond(
                        index, self._command(action), asks, pauses=pauses and action.stray != "abandoned"
                    )
                case _:
                    assert_never(action)
            if index == self._last and self._needs_reply(action):
                call, assertion = call + assertion, []
            lines += self._guarded(index, action, call)
        if assertion and run != self._needs.claim.run:
            lines.append(f"{THREAD_ID} = {thread_id(self._needs.claim.run)}")
        return lines + assertion

    def _respond(self, index: int, command: str, asks: str, *, pauses: bool) -> list[str]:
        match call := self._needs.conversation[index]:
            case Crash():
                return self._mishaps.crash(call, command, asks)
            case Continue():
                return self._mishaps.failure(call, command, asks)
            case RespondAt():
                return self._mishaps.fork(call, command, asks)
            case _:
                return self._sending.request(command, asks, pauses=pauses)

    def _is_withheld(self, index: int) -> bool:
        """Whether this is a stale answer under an id that, by design, would answer its task's next ask."""
        needs, action = self._needs, self._needs.actions[index]
        if self._strict or not isinstance(action, Respond) or not action.stray or action.bare:
            return False
        labels, ask = needs.source.labels, action.answers[0].ask
        question = needs.question(action.run, ask.place, ask.action)
        if needs.is_over(action.run, index) or not (task := labels.task_of(question)):
            return False
        questions = (labels.at(one.step.id, one.path) for one in needs.expected[action.run].asks)
        return question == next(other for other in questions if labels.task_of(other) == task)

    def _goes_by_id(self, action: Respond) -> bool:
        """Strict mode refuses a bare dict that looks like a map of ids, so the client names the ask."""
        value = action.answers[0].value
        return not action.bare or (self._strict and value is not None and reads_as_no_answer(value))

    def _name_listings(self) -> dict[int, str]:
        """A variable for the open asks of each action, if something reads them. It is `asks` unless that is taken."""
        claim = self._needs.claim
        read_until = {
            answer.ask.action: index
            for index, action in self._sent.items()
            if isinstance(action, Respond) and self._goes_by_id(action)
            for answer in action.answers
        }
        if isinstance(claim, claims.Unchanged):
            read_until[claim.before] = self._last
        read_until |= dict.fromkeys(listings_read(self._needs), self._last + 1)
        kept = [index for index, until in read_until.items() if any(index < other < until for other in read_until)]
        names = dict.fromkeys(read_until, "asks")
        names |= {index: f"call_{index + 1}_asks" if len(kept) > 1 else "earlier_asks" for index in kept}
        if isinstance(claim, claims.Unchanged):
            names[self._last] = names[claim.before]
        return names

    def _questions(self, action: Respond) -> list[Label]:
        return [self._needs.question(action.run, answer.ask.place, answer.ask.action) for answer in action.answers]

    def _command(self, action: Respond, instead: str = "") -> str:
        needs = self._needs
        entries = self._questions(action)
        values = [
            constant(instead or needs.source.resume_value(label, answer.value))
            for label, answer in zip(entries, action.answers, strict=True)
        ]
        resume = values[0]
        if self._goes_by_id(action):
            ids = (f"{self._claim.interrupt(action.run, answer.ask)}.id" for answer in action.answers)
            resume = f"{{{commas(*(f'{id_}: {value}' for id_, value in zip(ids, values, strict=True)))}}}"
        if needs.options["asking"] != "with-update" or not needs.source.keeps_record or action.stray:
            return f"Command(resume={resume})"
        return f"Command(resume={resume}, update={constant({'ledger': entries})})"

    def _before(self, index: int, action: Respond) -> list[str]:
        if index == self._last and isinstance(self._needs.claim, claims.Unchanged):
            return [f"before = {observed(self._needs, self._variables[index])}"]
        if not action.stray and self._needs.source.validates(self._questions(action)):
            return _suppressing(["ValidationError"], self._sending.request(self._command(action, INVALID)))
        return []

    def _may_be_refused(self, action: Begin | Respond) -> bool:
        """An answer that LangGraph cannot tell from none is dealt with by a clean refusal too."""
        if isinstance(action, Begin) or self._goes_by_id(action):
            return False
        return reads_as_no_answer(action.answers[0].value)

    def _needs_reply(self, action: Begin | Respond) -> bool:
        """Whether the assertion holds only if the last call returns."""
        claim = self._needs.claim
        return self._may_be_refused(action) or (isinstance(claim, claims.Ended) and claim.status == "failed")

    def _guarded(self, index: int, action: Begin | Respond, call: list[str]) -> list[str]:
        """The call, with the errors that a right engine may end it with."""
        needs, errors = self._needs, []
        if self._may_be_refused(action):
            errors.append("EmptyInputError")
        if isinstance(action, Respond) and action.stray and (self._strict or action.bare):
            errors.append("UnknownInterruptError" if self._strict else "RuntimeError")
        if needs.expected[action.run].status == "failed" and needs.is_over(action.run, index):
            errors.append("Failure")
            if index in self._variables and not (isinstance(action, Respond) and action.stray):
                return _suppressing(errors, call, f"{self._variables[index]} = []")
        return _suppressing(errors, call)


def _suppressing(errors: Sequence[str], lines: list[str], on_error: str = "") -> list[str]:
    if on_error:
        return ["try:", *indent(lines), f"except ({commas(*errors)}):", f"    {on_error}"]
    return [f"with suppress({commas(*errors)}):", *indent(lines)] if errors else lines
