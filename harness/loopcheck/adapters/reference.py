"""The adapter of the reference engine, correct or with faults."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Final

import loopcheck_engine as engine
from loopcheck.adapters.fastgpt_format import capabilities
from loopcheck.adapters.fastgpt_format.compiler import NONE, VALUE, VALUE_OUTPUT, Compiled, Compiler
from loopcheck.adapters.fastgpt_format.faults import checked_faults
from loopcheck.adapters.fastgpt_format.graph import Exits
from loopcheck.adapters.fastgpt_format.messages import lane_in, lane_of, message
from loopcheck.adapters.fastgpt_format.nodes import referring
from loopcheck.adapters.fastgpt_format.record import DetailReader
from loopcheck.contract.adapter import Adapter, Export, Session, engine_errors
from loopcheck.contract.messages import Answer, Outcome, Overlapped, Pending, Record, Total, View
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck.errors import StepFailed
from loopcheck_engine.faults import with_faults
from loopcheck_engine.seams import Seams
from loopcheck_strategies.capabilities import ACTION_FEATURES, Capabilities, Feature
from loopcheck_strategies.case import Options
from loopcheck_strategies.oracle import MAX_EXECUTED_STEPS
from loopcheck_strategies.values import MISSING, Json
from loopcheck_strategies.workflow import Fail, Task, Workflow

# No valid case reaches these.
LIMITS: Final = engine.Limits(iterations=MAX_EXECUTED_STEPS, node_runs=10 * MAX_EXECUTED_STEPS, depth=200)
_ACTIONS: Final[frozenset[Feature]] = ACTION_FEATURES - {"continue-condition"}


class ReferenceAdapter(Adapter):
    name = "reference"
    version = version("loopcheck")
    isolated = True
    capabilities = Capabilities(
        (capabilities.FEATURES | _ACTIONS)
        | {"call", "call-result", "by-id", "batch", "resend", "cold", "pending-view", "points", "seconds", "views"},
        never_inside=capabilities.NEVER_INSIDE,
        options={**capabilities.OPTIONS, "storage": (*["text"] * 9, "rewritten"), "views": (False, False, False, True)},
        recorded=capabilities.RECORDED,
        intended={"continue-condition": "A condition compares two values and runs no code, so it cannot fail."},
    )

    def __init__(self, faults: Sequence[str] = ()) -> None:
        self._faults = checked_faults(faults)
        self._latest: _Loaded | None = None

    def open(self, workflow: Workflow, probe: Probe, options: Options, saved: str | None) -> Session:
        # Every cold resume opens the same workflow again. Equality would not do here, since 1 == 1.0 == True.
        loaded = self._latest
        if loaded is None or loaded.workflow is not workflow or loaded.options != options:
            loaded = self._latest = _load(workflow, options)
        return _ReferenceSession(loaded, probe, with_faults(*self._faults), saved)

    def export(self, reproduction: Reproduction) -> Export:
        from loopcheck.adapters.fastgpt_format.export import export_workflow

        return export_workflow(reproduction)


class _InjectingCompiler(Compiler):
    def __init__(self, workflow: Workflow, *, back_edges: bool) -> None:
        super().__init__(workflow, back_edges=back_edges)
        self.tasks: dict[str, Task] = {}

    def task(self, step: Task, after: Exits) -> Exits:
        self.tasks[step.id] = step
        inputs = [referring(str(number), self.reference(ref)) for number, ref in enumerate(step.reads)]
        if self.lane:
            inputs.append(referring("lane", self.lane))
        return self.graph.add(after, step.id, "task", inputs, VALUE_OUTPUT)

    def failure(self, step: Fail, after: Exits) -> Exits:
        return self.graph.add(after, step.id, "fail", NONE, NONE)


@dataclass(slots=True)
class _Loaded:
    """A compiled workflow, which holds nothing of any run."""

    workflow: Workflow
    options: Options
    compiled: Compiled
    tasks: dict[str, Task]
    program: engine.Program


def _load(workflow: Workflow, options: Options) -> _Loaded:
    compiler = _InjectingCompiler(workflow, back_edges=capabilities.wants_back_edges(options))
    compiled = compiler.compile()
    program = engine.load({**compiled.document, "apps": compiled.apps})
    return _Loaded(workflow, options, compiled, compiler.tasks, program)


@dataclass(slots=True)
class _Account:
    """What a host of the engine stores for one run: the chat, and the usage that each request was billed for."""

    stored: engine.StoredChat
    points: float = 0
    seconds: float = 0

    @classmethod
    def parse(cls, text: str) -> "_Account":
        points, seconds, chat, *unfinished = text.split("\t")
        stored = engine.StoredChat(chat)
        if unfinished:
            answers, results = json.loads(unfinished[0])
            stored.journal = engine.Journal(answers, [engine.Result(*result) for result in results])
        return cls(stored, float(points), float(seconds))


class _ReferenceSession(Session):
    def __init__(self, loaded: _Loaded, probe: Probe, seams: Seams, saved: str | None) -> None:
        def task(node: engine.Node, inputs: dict[str, Any]) -> tuple[dict[str, Any], float]:
            saw = [inputs.get(key, MISSING) for key in node.inputs if key != "lane"]
            lane = lane_of(inputs["lane"]) if "lane" in inputs else ()
            return {VALUE: probe.task(node.id, saw, lane)}, loaded.tasks[node.id].points

        self._compiled = loaded.compiled
        self._rewrites = loaded.options.get("storage") == "rewritten"
        self._has_views = bool(loaded.options.get("views"))
        self._engine = engine.Engine(
            loaded.program, kinds={"task": task, "fail": _fail}, clock=probe.clock, limits=LIMITS, seams=seams
        )
        # A subclass may pass a stand-in that relays only tasks and the clock. Then no write dies and no task is held.
        self._probe = probe if isinstance(probe, Probe) else Probe(lambda _: (None, 0))
        self._store = engine.ChatStore(self._engine, self._probe.write, self._probe.blocked)
        self._accounts: dict[str, _Account] = {}
        for line in saved.split("\n") if saved else ():
            run, account = line.split("\t", 1)
            self._accounts[run] = _Account.parse(account)

    def start(self, run: str) -> Outcome:
        with engine_errors():
            chat = self._engine.chat()
            turn = chat.send()
        self._accounts[run] = _Account(engine.StoredChat(chat), turn.points, turn.seconds)
        return _outcome(turn)

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        return self._request(run, lambda stored: self._store.answer(stored, self._texts(answers)))

    def recover(self, run: str) -> Outcome:
        return self._request(run, self._store.finish)

    retry = recover

    def overlap(self, run: str, first: Sequence[Answer], second: Sequence[Answer]) -> Overlapped:
        ends = self._probe.overlap(lambda: self.resume(run, first), lambda: self.resume(run, second))
        failed = next((end for end in ends if end.status == "failed"), None)
        return Overlapped(*ends, failed or self._standing(run))

    def bookmark(self, run: str) -> str:
        return self._text(self._accounts[run])

    def resume_from(self, run: str, bookmark: str, answers: Sequence[Answer], fork: bool) -> Outcome:
        old, account, texts = _Account.parse(bookmark), self._accounts[run], self._texts(answers)
        if fork:
            account.points, account.seconds = old.points, old.seconds
        return self._request(
            run, lambda stored: self._store.answer_from(stored, str(old.stored.chat), texts, fork=fork)
        )

    def amend(self, run: str, variable: str, value: Json) -> Outcome:
        return self._request(run, lambda stored: self._store.amend(stored, {variable: value}))

    def save(self) -> str:
        return "\n".join([f"{run}\t{self._text(account)}" for run, account in self._accounts.items()])

    def record(self, run: str) -> Record:
        account = self._accounts[run]
        with engine_errors():
            tree = self._store.chat(account.stored).detail()
        detail = DetailReader(tree, self._compiled.attempts)
        recorded = Total((), sum([row.points for row in tree]), sum([row.seconds for row in tree]))
        return Record(detail.entries, [*detail.totals, recorded, Total((), account.points, account.seconds)])

    def views(self, run: str) -> Sequence[View]:
        return [View("chat", self._standing(run).pending, self.record(run))] if self._has_views else ()

    def _texts(self, answers: Sequence[Answer]) -> dict[str, str]:
        selects = self._compiled.selects
        return {answer.id or "": message(answer.value, select=answer.step in selects) for answer in answers}

    def _request(self, run: str, call: Callable[[engine.StoredChat], engine.Turn | None]) -> Outcome:
        account = self._accounts[run]
        with engine_errors():
            try:
                turn = call(account.stored)
            except engine.AnswerError as refusal:
                return Outcome("refused", self._standing(run).pending, error=str(refusal))
            except StepFailed as failure:
                return Outcome("failed", error=str(failure))
        if turn is None:
            return self._standing(run)
        account.points += turn.points
        account.seconds += turn.seconds
        return _outcome(turn)

    def _standing(self, run: str) -> Outcome:
        with engine_errors():
            pending = self._store.chat(self._accounts[run].stored).pending
        return Outcome("paused" if pending else "done", _pending(pending))

    def _text(self, account: _Account) -> str:
        stored = account.stored
        with engine_errors():
            chat = stored.chat if isinstance(stored.chat, str) else stored.chat.save()
        if self._rewrites:  # as a database's JSON column does
            chat = json.dumps(json.loads(chat), sort_keys=True)
        journal = f"\t{json.dumps([stored.journal.answers, stored.journal.results])}" if stored.journal else ""
        return f"{account.points}\t{account.seconds}\t{chat}{journal}"


def _fail(node: engine.Node, inputs: dict[str, Any]) -> tuple[dict[str, Any], float]:
    raise engine.NodeError(f"{node.id} failed")


def _pending(asks: list[engine.Ask]) -> list[Pending]:
    return [Pending(ask.node, ask.id, lane_in(ask.description)) for ask in asks]


def _outcome(turn: engine.Turn) -> Outcome:
    if turn.pending:
        return Outcome("paused", _pending(turn.pending), turn.replies)
    if turn.error is not None:
        for row in turn.rows:
            if row.parent is None and row.error is not None and not row.error_captured:
                return Outcome("failed", (), turn.replies, row.error)
    return Outcome("done", (), turn.replies)
