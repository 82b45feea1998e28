"""Writes a claim as the last lines of a script."""

from collections.abc import Mapping
from typing import assert_never

from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, listed
from loopcheck.adapters.langgraph.export.needs import ScriptNeeds
from loopcheck.adapters.langgraph.export.sending import listing
from loopcheck.adapters.langgraph.export.tasks import task_key
from loopcheck.contract import claims
from loopcheck.contract.conversation import Listed, Place
from loopcheck.errors import UsageError
from loopcheck_strategies.workflow import Task


def listings_read(needs: ScriptNeeds) -> list[int]:
    """The actions whose open asks the assertion looks at."""
    claim, last = needs.claim, len(needs.actions) - 1
    if needs.view is not None:
        return []
    match claim:
        case claims.DistinctIds():
            return [last, *(ask.action for ask in claim.spent)]
        case claims.KeepsId():
            return [last, claim.ask.action]
        case claims.Waits() | claims.Ended(status="done") | claims.Survives(reading_record=False):
            return [last]
    return []


def observed(needs: ScriptNeeds, asks: str) -> str:
    """All that a stray answer must leave as it was."""
    logs = (f"list({log})" for log, kept in (("ran", needs.logs_tasks), ("replies", needs.logs_replies)) if kept)
    return commas(f"set(map(str, {asks}))", *logs)


class ClaimWriter:
    def __init__(self, needs: ScriptNeeds, variables: Mapping[int, str]) -> None:
        """`variables` has the name that holds each action's open asks."""
        self._needs = needs
        self._variables = variables
        self._last = len(needs.actions) - 1

    def interrupt(self, run: int, ask: Listed) -> str:
        asks = self._variables[ask.action]
        if ask.alone:
            return f"{asks}[0]"
        return f"find({constant(self._needs.question(run, ask.place, ask.action))}, {asks})"

    def lines(self) -> list[str]:  # noqa: C901
        needs, claim, asks = self._needs, self._needs.claim, self._variables.get(self._last, "")
        match claim:
            case claims.Saw():
                got, wanted = f"seen[{claim.nth}]", constant(claim.value)
                if claim.by_type:  # As text, 0 differs from 0.0 and from False.
                    got, wanted = f"repr({got})", constant(repr(claim.value))
                return [f"assert {got} == {wanted}, seen"]
            case claims.Ran():
                return self._ran(claim)
            case claims.Waits() if needs.view:
                return [*listing(needs, needs.view, "shown"), *self._waits(claim, "shown")]
            case claims.Survives() if needs.view is not None:
                return listing(needs, "tasks", "shown")
            case claims.Said():
                said = f"said = [it for it in replies if it in {constant(list(claim.among))}]"
                return [said, f"assert said == {constant(list(claim.replies))}[: len(said)], replies"]
            case claims.Waits():
                return self._waits(claim, asks)
            case claims.Ended(status="failed"):
                return ['raise AssertionError("the run should have failed")']
            case claims.Ended():
                return [f"assert not {'state.next' if needs.options['pending'] == 'tasks' else asks}, {asks}"]
            case claims.DistinctIds():
                spent = (self.interrupt(claim.run, ask) for ask in claim.spent)
                ids = f"[{self._key('it')} for it in {f'[{commas(*spent)}, *{asks}]' if claim.spent else asks}]"
                return [f"ids = {ids}", f"assert len(set(ids)) == len(ids), {asks}"]
            case claims.KeepsId():
                return [f"assert {self.interrupt(claim.run, claim.ask)} in {asks}, {asks}"]
            case claims.Unchanged():
                return [f"after = {observed(needs, asks)}", "assert after == before, after"]
            case claims.Survives(reading_record=True):
                return self._read_ledger()
            case claims.Survives():
                return [f"assert not {asks}, {asks}" if needs.is_over(claim.run, self._last) else f"assert {asks}"]
            case claims.Replied():
                return [f"assert replies.count({constant(claim.reply)}) == {claim.times}, replies"]
            case claims.Recorded():
                entry = constant(needs.source.labels.at(claim.step, claim.path))
                return [*self._read_ledger(), f"assert ledger.count({entry}) == {claim.times}, ledger"]
            case claims.Totals():
                return self._points(claim)
            case claims.Counts() | claims.Holds():
                raise UsageError("LangGraph keeps no counters")
            case claims.RanWithin():
                saw = constant(list(claim.saw))
                return [
                    f"assert {claim.least} <= len(seen) <= {claim.most}, seen",
                    f"assert all(it in {saw} for it in seen), seen",
                    *([f"assert all(it in seen for it in {saw}), seen"] if claim.complete else []),
                ]
            case _:
                assert_never(claim)

    def _key(self, interrupt: str) -> str:
        return f"{interrupt}.id" if self._needs.options["ask_key"] == "id" else f"str({interrupt})"

    def _ran(self, claim: claims.Ran) -> list[str]:
        def keys(places: tuple[Place, ...]) -> str:
            return listed(task_key(self._needs, place) for place in places)

        only = [f"done = [it for it in ran if it in {keys(claim.among)}]"] if claim.among else []
        got = "done" if only else "ran"
        return [*only, f"assert {got} == {keys(claim.tasks)}{'' if claim.complete else f'[: len({got})]'}, ran"]

    def _waits(self, claim: claims.Waits, asks: str) -> list[str]:
        sure, perhaps = (
            sorted((self._needs.question(claim.run, place, self._last) for place in places), key=str)
            for places in (claim.asks, claim.perhaps)
        )
        value = self._needs.question_of_it
        values = f"{value} for it in {asks}{f' if {value} not in {constant(perhaps)}' if perhaps else ''}"
        if len(sure) > 1:
            return [f"questions = sorted(({values}), key=str)", f"assert questions == {constant(sure)}, questions"]
        return [f"assert {'' if sure else f'{asks} and '}[{values}] == {constant(sure)}, {asks}"]

    def _points(self, claim: claims.Totals) -> list[str]:
        """A total is wrong only if some task is not in the ledger just once."""
        entries = [
            self._needs.source.labels.at(one.step.id, one.path)
            for one in self._needs.expected[claim.run].occurrences
            if isinstance(one.step, Task) and one.path[: len(claim.path)] == claim.path
        ]
        return [*self._read_ledger(), f"assert all(ledger.count(it) == 1 for it in {constant(entries)}), ledger"]

    def _read_ledger(self) -> list[str]:
        needs = self._needs
        if needs.logs_entries:
            return []
        lines = [f'ledger = {needs.state}.values.get("ledger", [])']
        if needs.reads_failures and needs.source.has_subgraphs:
            rows = "[row async for row in saver.alist(config)]" if needs.await_ else "list(saver.list(config))"
            lines += [
                "# A subgraph that fails hands its parent nothing, so its entries are in its last checkpoint.",
                f'last = {{row.config["configurable"]["checkpoint_ns"]: row for row in reversed({rows})}}',
                "for namespace, row in last.items():",
                '    if namespace and any(write[1] == "__error__" for write in row.pending_writes):',
                '        ledger = ledger + row.checkpoint["channel_values"].get("ledger", [])',
            ]
        return lines
