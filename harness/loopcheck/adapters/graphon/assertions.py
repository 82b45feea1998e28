"""Writes a claim as the last lines of a graphon script."""

from dataclasses import dataclass
from typing import Final, assert_never

from loopcheck.adapters.graphon.compiler import Graph
from loopcheck.adapters.graphon.typed import TYPED_OUTPUT
from loopcheck.contract import claims
from loopcheck.contract.conversation import Place
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import UsageError
from loopcheck_strategies.workflow import Task

_ENDINGS: Final = {"done": "GraphRunSucceededEvent | GraphRunPartialSucceededEvent", "failed": "GraphRunFailedEvent"}
_CONTAINER_ENDS: Final = "NodeRunLoopSucceededEvent | NodeRunIterationSucceededEvent"
_COUNTERS: Final = {
    "completed steps": (
        "{state}.node_run_steps"
        " - sum(isinstance(e, NodeRunPauseRequestedEvent) and not e.container_id for e in {events})"
    ),
    "node_run_steps": "{state}.node_run_steps",
    "exceptions_count": "{state}.graph_execution.exceptions_count",
    "streamed characters": "sum(len(e.chunk) for e in {events} if isinstance(e, NodeRunStreamChunkEvent))",
    "retries": "sum(isinstance(e, NodeRunRetryEvent) for e in {events})",
    "next-round events": "sum(isinstance(e, NodeRunLoopNextEvent | NodeRunIterationNextEvent) for e in {events})",
    "container tokens": (
        f"sum(e.metadata.get('total_tokens', 0) for e in {{events}} if isinstance(e, {_CONTAINER_ENDS}))"
    ),
}
"""How a script works out each of the runtime's counters."""


@dataclass(frozen=True)
class Names:
    """What a script calls its runs' objects, and how it tells the places of steps apart."""

    two_runs: bool
    by_place: bool

    def run(self, run: int) -> str:
        return "ab"[run]

    def variable(self, name: str, run: int) -> str:
        return f"{name}_{self.run(run)}" if self.two_runs else name

    def of(self, node: str) -> str:
        return f"place({node})" if self.by_place else f"{node}.id"

    def key(self, run: int, place: Place) -> str | tuple[str, ...]:
        """The value that the expression from `of` has at this place."""
        if not self.by_place:
            return place.step
        return (self.run(run), place.step, *place.lane) if self.two_runs else (place.step, *place.lane)


class Assertion:
    def __init__(self, reproduction: Reproduction, names: Names) -> None:
        self._reproduction, self._names = reproduction, names
        self._run = reproduction.claim.run
        self._events = names.variable("events", self._run)
        self._state = f"{names.variable('engine', self._run)}.runtime_state"
        self.note = ""
        """What each task adds to `log`."""
        self.lines = self._write(reproduction.claim)

    def _write(self, claim: claims.Claim) -> list[str]:  # noqa: C901 (one arm for each kind)
        match claim:
            case claims.Saw():
                return self._saw(claim)
            case claims.Ran():
                return self._ran(claim)
            case claims.Waits():
                return self._waits(claim)
            case claims.Ended():
                return self._ends_with(_ENDINGS[claim.status])
            case claims.Survives():
                ending = _ENDINGS[self._reproduction.expected[self._run].status]
                return self._ends_with(f"GraphRunPausedEvent | {ending}")
            case claims.DistinctIds():
                ids = f"[form for ask, form in forms.items(){self._own('ask', ' if ')}]"
                return [f"ids = {ids}", "assert len(set(ids)) == len(ids), forms"]
            case claims.Replied():
                return _equal("replies", f"sum({self._succeeded(claim.reply)} for e in {self._events})", claim.times)
            case claims.Recorded():
                return self._recorded(claim)
            case claims.Totals():
                return _equal("tokens", f"{self._state}.total_tokens", round(claim.value))
            case claims.Counts():
                return self._counts(claim)
            case claims.Holds():
                return self._holds(claim)
            case claims.Said():
                succeeded = f"isinstance(e, NodeRunSucceededEvent) and e.node_id in {list(claim.among)}"
                said = f"said = [e.node_id for e in {self._events} if {succeeded}]"
                return [said, f"assert said == {list(claim.replies)}[: len(said)], said"]
            case claims.Shows():
                return self._shows(claim)
            case claims.KeepsId() | claims.Unchanged():
                raise UsageError("graphon leaves forms to its host, so no script of graphon alone shows this")
            case claims.RanWithin():
                raise UsageError("this adapter cannot export a claim about work that may be done again")
            case _:
                assert_never(claim)

    def _keys(self, places: tuple[Place, ...]) -> list[object]:
        return [self._names.key(self._run, place) for place in places]

    def _own(self, key: str, prefix: str) -> str:
        """The condition that a place is in the claim's run."""
        return f"{prefix}{key}[0] == {self._names.run(self._run)!r}" if self._names.two_runs else ""

    def _ends_with(self, classes: str) -> list[str]:
        return [f"assert isinstance({self._events}[-1], {classes}), {self._events}[-1]"]

    def _succeeded(self, step: str) -> str:
        return f"isinstance(e, NodeRunSucceededEvent) and e.node_id == {step!r}"

    def _saw(self, claim: claims.Saw) -> list[str]:
        self.note = f"log.append(self.runtime_state.variable_pool.get(self.node_data['reads'][{claim.slot}]))"
        if self._names.by_place or sum(isinstance(step, Task) for step in self._reproduction.workflow.steps()) > 1:
            self.note = f"if {self._names.of('self')} == {self._names.key(self._run, claim.task)!r}:\n    {self.note}"
        seen = f"log[{claim.nth}]"
        if self._is_wrapped(claim):
            return [f"assert {seen}.value == wrap({claim.value!r}), {seen}.value"]
        # As text, 0 differs from 0.0 and from False.
        got, wanted = (f"repr({seen}.value)", repr(claim.value)) if claim.by_type else (f"{seen}.value", claim.value)
        return [f"assert {got} == {wanted!r}, {seen}.value"]

    def _ran(self, claim: claims.Ran) -> list[str]:
        self.note = f"log.append({self._names.of('self')})"
        only = f" if task in {self._keys(claim.among)}" if claim.among else self._own("task", " if ")
        ran = "ran" if only else "log"
        wanted = f"{self._keys(claim.tasks)}{'' if claim.complete else f'[: len({ran})]'}"
        return [*([f"ran = [task for task in log{only}]"] if only else []), f"assert {ran} == {wanted}, {ran}"]

    def _waits(self, claim: claims.Waits) -> list[str]:
        conditions = self._own("ask", " and ") + (
            f" and ask not in {self._keys(claim.perhaps)}" if claim.perhaps else ""
        )
        paused = f"isinstance({self._events}[-1], GraphRunPausedEvent)"
        return [
            f"waiting = sorted(ask for ask, form in forms.items() if form not in answers{conditions})",
            f"assert {paused} and waiting == {self._keys(claim.asks)}, (waiting, {self._events}[-1])",
        ]

    def _recorded(self, claim: claims.Recorded) -> list[str]:
        """An event names only the round of the nearest loop, so this compares those."""
        entries = [entry for entry in self._reproduction.records[self._run].entries if entry.step == claim.step]
        rounds = sorted(entry.path[-1][1] for entry in entries if entry.path)
        done = f"[e.node_run_result.metadata for e in {self._events} if {self._succeeded(claim.step)}]"
        steps = self._reproduction.workflow.steps()
        loop = next((s for s in steps if claim.path and s.id == claim.path[-1][0]), None)
        if loop is None or all(step.id != claim.step for block in loop.blocks for step in block):
            return _equal("times", f"len({done})", len(entries))
        index = "loop_index" if loop.kind == "repeat" else "iteration_index"
        return [f"done = {done}", *_equal("rounds", f"sorted(metadata[{index!r}] for metadata in done)", rounds)]

    def _counts(self, claim: claims.Counts) -> list[str]:
        if claim.counter in _COUNTERS:
            count = _COUNTERS[claim.counter].format(state=self._state, events=self._events)
            return _equal("count", count, round(claim.value))
        return [
            f"started = {{e.id for e in {self._events} if isinstance(e, NodeRunStartedEvent)}}",
            f"counted = limits[{self._names.run(self._run)!r}].step_count",
            "assert counted >= len(started), f'{counted} of {len(started)} steps count towards max_steps'",
        ]

    def _holds(self, claim: claims.Holds) -> list[str]:
        if claim.name == "number of pause reasons":
            return _equal("count", f"len({self._state}.graph_execution.pause_reasons)", claim.value)
        name = claim.name.removeprefix("length of the ").removesuffix(" output")
        output = f"WorkflowRuntimeTypeConverter().to_json_encodable({self._state}.outputs)[{name!r}]"
        return (
            _equal("length", f"len({output})", claim.value)
            if name == "answer"
            else _equal("output", output, claim.value)
        )

    def _shows(self, claim: claims.Shows) -> list[str]:
        restore = [f"state = RuntimeState.from_snapshot({self._state}.dumps())"] if claim.restored else []
        self._state = "state" if restore else self._state
        return restore + self._write(claim.that)

    def _is_wrapped(self, claim: claims.Saw) -> bool:
        reads = Graph(self._reproduction.workflow, self._reproduction.options).nodes[claim.task.step]["reads"]
        return bool(reads[claim.slot][-1] == TYPED_OUTPUT)


def _equal(name: str, expression: str, wanted: object) -> list[str]:
    return [f"{name} = {expression}", f"assert {name} == {wanted!r}, {name}"]
