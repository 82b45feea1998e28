"""One chat with a workflow: where its messages come from, and how it is shown."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from loopcheck.adapters.fastgpt_format.faults import checked_faults
from loopcheck.audit.fastgpt.file import RecordedTurn, WorkflowFile, json_or_text
from loopcheck.audit.fastgpt.names import Names, quoted, stand_ins
from loopcheck.cli.workflows import prompts
from loopcheck.cli.workflows.screen import show, show_caveats, tree_lines
from loopcheck.errors import UsageError
from loopcheck_engine import AnswerError, Ask, Engine, SnapshotError, Turn
from loopcheck_engine.faults import with_faults


class Player:
    def __init__(self, file: WorkflowFile, faults: Sequence[str], variables: dict[str, Any], *, as_json: bool) -> None:
        self._file = file
        self._faults = checked_faults(faults)
        self._variables = variables
        self._as_json = as_json
        self._quiet = as_json
        self._names = Names(file.program, with_ids=True)
        self._chat = self._new_engine().chat()
        self._turns: list[Turn] = []
        show_caveats(file.program, self._names, err=as_json)

    def say(self, messages: Sequence[str]) -> None:
        fields = [field for field in self._file.opening_fields if field.required and field.default is None]
        if unset := [field.key for field in fields if field.key not in self._variables]:
            show(f"Note: these required variables have no value (see --var): {', '.join(unset)}", "yellow", err=True)
        for text in messages:
            self._echo(text)
            self._send(text)

    def replay(self, recorded: Sequence[RecordedTurn]) -> None:
        """An answer that names its ask waits until that ask is open, which under a fault may be never."""
        unsent = list(recorded)
        while turn := next((turn for turn in unsent if turn.ask is None or self._ask_for(turn)), None):
            unsent.remove(turn)
            if turn.cold:
                self._restore()
            self._echo(turn.text)
            self._send(turn.text, self._ask_for(turn), turn.variables)
        for turn in unsent:
            show(f"Never asked for: {turn.text}", "yellow", err=self._as_json)

    def prompt(self) -> None:
        self._quiet, text = False, ""
        with suppress(EOFError):
            fields = [field for field in self._file.opening_fields if field.key not in self._variables]
            self._variables |= prompts.fill_in(fields)
            if any(node.kind == "workflowStart" for node in self._file.program.main.entries):
                text = prompts.read_line("Message")
        self._send(text)
        with suppress(EOFError):
            while self._chat.pending:
                self._send(prompts.answer(self._chat.pending[0]))

    def finish(self) -> None:
        if self._as_json:
            self._print_json()
            return
        if pending := self._chat.pending:
            show(f"\nThe run is still paused at {' and '.join(map(self._names.of_ask, pending))}.", "yellow")
        show("\nDetail", bold=True)
        show("\n".join(tree_lines(self._chat.detail())))
        if variables := self._chat.variables:
            show("\nVariables", bold=True)
            show("\n".join(f"  {key} = {quoted(value)}" for key, value in variables.items()))

    def _new_engine(self) -> Engine:
        return Engine(self._file.program, seams=with_faults(*self._faults))

    def _restore(self) -> None:
        try:
            self._chat = self._new_engine().restore(self._chat.save())
        except SnapshotError as error:
            raise UsageError(f"the engine cannot restore what it saved: {error}") from None

    def _ask_for(self, turn: RecordedTurn) -> Ask | None:
        return next((ask for ask in self._chat.pending if (ask.node, ask.description) == turn.ask), None)

    def _send(self, text: str, ask: Ask | None = None, variables: dict[str, Any] | None = None) -> None:
        variables = (variables or {}) | ({} if self._turns else self._variables)
        if doubt := self._doubt(text, ask):
            show(f"Note: {doubt}", "yellow", err=True)
        try:
            turn = self._chat.answer({ask.id: text}, variables) if ask else self._chat.send(text, variables)
        except AnswerError as error:
            raise UsageError(f"message {len(self._turns) + 1} was refused: {error}") from None
        self._turns.append(turn)
        if not self._quiet:
            self._show_turn(turn)

    def _doubt(self, text: str, ask: Ask | None) -> str | None:
        """FastGPT takes these messages without a word, and they are seldom what was meant."""
        ask = ask or next(iter(self._chat.pending), None)
        if ask is None:
            return "nothing is being asked, so this message starts a new run." if self._turns else None
        if ask.kind == "userInput":
            keys = quoted([field["key"] for field in ask.form])
            is_form = isinstance(json_or_text(text), dict)
            return None if is_form else f"this is no JSON object with the keys {keys}, so the form counts as empty."
        options = [option.get("value") for option in ask.options]
        return None if text in options else f"this is none of {quoted(options)}, so every branch is skipped."

    def _echo(self, text: str) -> None:
        if not self._quiet:
            show(f"> {text}", "cyan")

    def _show_turn(self, turn: Turn) -> None:
        err = self._as_json
        for reply in turn.replies:
            show(reply, err=err)
        for row in turn.rows if turn.error else ():
            if row.parent is None and row.error and not row.error_captured:
                show(f"{self._names.of(row.node)} failed: {row.error}", "red", err=err)
        if turn.pending:
            ask = turn.pending[0]
            show(f"? {self._names.of_ask(ask)}{ask.description and ': '}{ask.description}", bold=True, err=err)

    def _print_json(self) -> None:
        trace: dict[str, Any] = {
            "turns": [turn.to_trace() for turn in self._turns],
            "detail": self._chat.detail_trace(),
        }
        if services := stand_ins(self._file.program):
            trace["standIns"] = [{"node": node.id, "name": node.name, "type": node.kind} for node in services]
        # JSON has no NaN or Infinity. JavaScript writes them as null.
        print(json.dumps(json.loads(json.dumps(trace), parse_constant=lambda _: None), indent=2))
