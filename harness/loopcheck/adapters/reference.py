"""The adapter of the reference engine, correct or with faults."""

import json
from collections.abc import Sequence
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
from loopcheck.contract.messages import Answer, Outcome, Pending, Record, Total, View
from loopcheck.contract.probe import Probe
from loopcheck.contract.reproduction import Reproduction
from loopcheck_engine.faults import with_faults
from loopcheck_engine.seams import Seams
from loopcheck_strategies.capabilities import Capabilities
from loopcheck_strategies.case import Options
from loopcheck_strategies.oracle import MAX_EXECUTED_STEPS
from loopcheck_strategies.values import MISSING
from loopcheck_strategies.workflow import Fail, Task, Workflow

# No valid case reaches these.
LIMITS: Final = engine.Limits(iterations=MAX_EXECUTED_STEPS, node_runs=10 * MAX_EXECUTED_STEPS, depth=200)


class ReferenceAdapter(Adapter):
    name = "reference"
    version = version("loopcheck")
    isolated = True
    capabilities = Capabilities(
        capabilities.FEATURES
        | {"call", "call-result", "by-id", "batch", "resend", "cold", "pending-view", "points", "seconds", "views"},
        never_inside=capabilities.NEVER_INSIDE,
        options={**capabilities.OPTIONS, "storage": (*["text"] * 9, "rewritten"), "views": (False, False, False, True)},
        recorded=capabilities.RECORDED,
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

    chat: engine.Chat | str
    points: float = 0
    seconds: float = 0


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
        self._accounts: dict[str, _Account] = {}
        for line in saved.split("\n") if saved else ():
            run, points, seconds, chat = line.split("\t", 3)
            self._accounts[run] = _Account(chat, float(points), float(seconds))

    def start(self, run: str) -> Outcome:
        with engine_errors():
            chat = self._engine.chat()
            turn = chat.send()
        self._accounts[run] = _Account(chat, turn.points, turn.seconds)
        return _outcome(turn)

    def resume(self, run: str, answers: Sequence[Answer]) -> Outcome:
        account, selects = self._accounts[run], self._compiled.selects
        texts = {answer.id or "": message(answer.value, select=answer.step in selects) for answer in answers}
        with engine_errors():
            chat = self._chat(account)
            try:
                turn = chat.send(texts[""]) if "" in texts else chat.answer(texts)
            except engine.AnswerError as refusal:
                return Outcome("refused", _pending(chat.pending), error=str(refusal))
        account.points += turn.points
        account.seconds += turn.seconds
        return _outcome(turn)

    def save(self) -> str:
        lines = []
        for run, account in self._accounts.items():
            with engine_errors():
                chat = account.chat if isinstance(account.chat, str) else account.chat.save()
            if self._rewrites:  # as a database's JSON column does
                chat = json.dumps(json.loads(chat), sort_keys=True)
            lines.append(f"{run}\t{account.points}\t{account.seconds}\t{chat}")
        return "\n".join(lines)

    def record(self, run: str) -> Record:
        account = self._accounts[run]
        with engine_errors():
            tree = self._chat(account).detail()
        detail = DetailReader(tree, self._compiled.attempts)
        recorded = Total((), sum([row.points for row in tree]), sum([row.seconds for row in tree]))
        return Record(detail.entries, [*detail.totals, recorded, Total((), account.points, account.seconds)])

    def views(self, run: str) -> Sequence[View]:
        if not self._has_views:
            return ()
        with engine_errors():
            asks = self._chat(self._accounts[run]).pending
        return [View("chat", _pending(asks), self.record(run))]

    def _chat(self, account: _Account) -> engine.Chat:
        if isinstance(account.chat, str):
            account.chat = self._engine.restore(account.chat)
        return account.chat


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
