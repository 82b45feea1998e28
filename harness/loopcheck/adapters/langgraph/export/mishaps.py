"""Writes what befalls a request: a crash, a failure, a return to an old checkpoint or an amendment."""

from collections.abc import Iterator
from typing import Final

from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, indent
from loopcheck.adapters.langgraph.export.needs import ScriptNeeds
from loopcheck.adapters.langgraph.export.sending import Sending
from loopcheck.contract.conversation import Amend, Continue, Crash, RespondAt

RESTART: Final = "graph = build(saver)  # A restart: only the checkpoints are left."

_REACH: Final = """\
class Struck(Exception):
    pass


countdown = {}


def reach(point):
    # Once one count has run out, every point that is counted raises.
    if point in countdown:
        countdown[point] -= 1
        if min(countdown.values()) <= 0:
            raise Struck(point)"""
_TESTED: Final = 'def tested(step, holds):\n    reach("condition")\n    return holds'
_MORTAL: Final = """\
class MortalSaver({base}):
    {head}put(self, *arguments):
        reach("write")
        return {call}put(*arguments)

    {head}put_writes(self, *arguments):
        reach("write")
        return {call}put_writes(*arguments)"""


def mishap_helpers(needs: ScriptNeeds, saver_class: str) -> Iterator[str]:
    if needs.has(Crash, Continue):
        yield _REACH
    if "tested" in needs.source.names:
        yield _TESTED
    if needs.has(Crash):
        head, call = ("async def a", "await super().a") if saver_class.startswith("Async") else ("def ", "super().")
        yield _MORTAL.format(base=saver_class, head=head, call=call)


class MishapWriter:
    """In each method, `asks` names the variable that gets the open asks, if anything reads them."""

    def __init__(self, needs: ScriptNeeds, sending: Sending) -> None:
        self._needs = needs
        self._sending = sending

    def _go_on(self, asks: str) -> list[str]:
        return self._sending.request("None", asks, resumes=False)

    def crash(self, crash: Crash, command: str, asks: str) -> list[str]:
        needs, listed = self._needs, asks or "recovered"
        ask = crash.request.answers[0].ask
        question = constant(needs.question(crash.request.run, ask.place, ask.action))
        answer = self._sending.request("answer", asks)
        recovery = [
            "countdown.clear()",
            *(["replies[:] = heard"] if needs.logs_replies else []),
            RESTART,
            *self._go_on(listed),
            f"if {question} in [it.value for it in {listed}]:",
            *indent(answer),
        ]
        return [
            f"answer = {command}",
            *(["heard = list(replies)"] if needs.logs_replies else []),
            f"countdown.update({crash.at}={crash.nth}, {'task' if crash.at == 'write' else 'write'}=inf)",
            *_struck(answer, recovery),
        ]

    def failure(self, failure: Continue, command: str, asks: str) -> list[str]:
        retry = ["countdown.clear()", *([RESTART] if failure.cold else []), *self._go_on(asks)]
        return [f"countdown.update({failure.at}={failure.nth})", *_struck(self._sending.request(command, asks), retry)]

    def bookmark(self, run: int) -> list[str]:
        return [
            f"{self._paused(run)} = config | {self._needs.state}.config",
            *(f"{it}_then = list({it})" for it in self._logs(run)),
        ]

    def fork(self, fork: RespondAt, command: str, asks: str) -> list[str]:
        paused = self._paused(fork.request.run)
        lines = [f"{log}[:] = {log}_then" for log in self._logs(fork.request.run)]
        if self._needs.options["forking"] == "direct":
            return lines + self._sending.request(command, asks, at=paused)
        value = constant(fork.request.answers[0].value)
        resume = value if fork.request.bare else f"{{replayed[0].id: {value}}}"
        lines += self._sending.request("None", "replayed", at=paused, pauses=True)
        return lines + self._sending.request(f"Command(resume={resume})", asks)

    def _paused(self, run: int) -> str:
        return f"paused{run + 1}" if self._needs.two_runs else "paused"

    def _logs(self, run: int) -> list[str]:
        return self._needs.logs if run == self._needs.claim.run else []

    def amendment(self, amend: Amend, asks: str) -> list[str]:
        update = constant({f"{amend.variable}_variable": amend.value})
        node = f'as_node="before_" + {self._needs.state}.next[0]'
        return [self._needs.call("update_state", commas("config", update, node)), *self._go_on(asks)]


def _struck(request: list[str], afterwards: list[str]) -> list[str]:
    return ["try:", *indent(request), "except Struck:", *indent(afterwards), "countdown.clear()"]
