"""The rules of scope, in one pass that reports each breach and mends it.

Loading a case stops at the first breach. The shrinker ignores them and keeps the mended workflow.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias, assert_never, cast

from loopcheck_strategies.agents import results_of
from loopcheck_strategies.analysis import may_skip_result
from loopcheck_strategies.workflow import (
    Agent,
    Ask,
    Attempt,
    Block,
    Call,
    Const,
    Fail,
    ForEach,
    If,
    Interview,
    ModelTurn,
    Parallel,
    Ref,
    Repeat,
    Reply,
    Set,
    Step,
    Stop,
    Subworkflow,
    Task,
    ToolCall,
    ToolSteps,
    Value,
    Workflow,
)

OnBreach: TypeAlias = Callable[[str], None]
_Visible: TypeAlias = set[Ref]


def mend_scopes(workflow: Workflow, report: OnBreach) -> Workflow:
    mender = _Mender(report)
    for sub in workflow.subworkflows:
        visible = {Ref("variable", name) for name in sub.variables} | {Ref("input", sub.name)}
        if body := mender.body(sub.name, sub.body, visible, may_stop=False):
            mender.callable[sub.name] = replace(sub, body=body, result=mender.ref(sub.name, sub.result, visible))
    body = mender.block(workflow.body, {Ref("variable", name) for name in workflow.variables}, may_stop=False)
    return Workflow(body, workflow.variables, tuple(mender.callable.values()))


class _Mender:
    def __init__(self, report: OnBreach) -> None:
        self.report = report
        self.callable: dict[str, Subworkflow] = {}

    def ref(self, reader: str, ref: Ref | None, visible: _Visible) -> Ref | None:
        if ref is None or ref in visible:
            return ref
        self.report(f"{reader} reads the {ref.source} of {ref.name}, which is not in scope there")
        return None

    def value(self, reader: str, value: Value, visible: _Visible, otherwise: Const) -> Value:
        return value if isinstance(value, Const) else self.ref(reader, value, visible) or otherwise

    def body(self, owner: str, block: Block, visible: _Visible, *, may_stop: bool) -> Block:
        if not block:
            self.report(f"{owner} has an empty body")
        return self.block(block, visible, may_stop=may_stop)

    def block(self, block: Block, visible: _Visible, *, may_stop: bool) -> Block:
        """Adds the block's outputs to `visible`."""
        return tuple(mended for step in block for mended in self.step(step, visible, may_stop))

    def step(self, step: Step, visible: _Visible, may_stop: bool) -> Block:
        match step:
            case Task():
                mended = self.task(step, visible)
                visible.add(Ref("output", step.id))
                return (mended,)
            case Ask():
                visible.add(Ref("output", step.id))
                return (step,)
            case Set():
                declared = self.ref(step.id, Ref("variable", step.variable), visible)
                return (replace(step, value=self.value(step.id, step.value, visible, Const(1))),) if declared else ()
            case Stop() if not may_stop:
                self.report(f"{step.id} is not directly inside a sequential loop")
                return ()
            case If():
                return self.branch(step, visible, may_stop)
            case ForEach() | Repeat():
                return self.loop(step, visible)
            case Parallel():
                return self.parallel(step, visible)
            case Call():
                return self.call(step, visible)
            case Interview():
                return self.enclosing(step, visible)
            case Attempt():
                return self.enclosing(step, set(visible))
            case Agent():
                return self.agent(step)
            case Reply() | Stop() | Fail():
                return (step,)
            case _:
                assert_never(step)

    def enclosing(self, step: Interview | Attempt, visible: _Visible) -> Block:
        body = self.body(step.id, step.body, visible, may_stop=False)
        return (step.with_blocks([body]),) if body else ()

    def agent(self, step: Agent) -> Block:
        """The model sees what its earlier calls gave, and a tool sees only its own call."""
        results: _Visible = set()
        turns = []
        for number, turn in enumerate(step.turns, 1):
            model = tuple(self.task(task, results) for task in turn.model)
            calls = tuple(self.tool_call(call) for call in turn.calls if call.steps)
            results.update(*map(results_of, calls))
            if len(calls) < len(turn.calls):
                self.report(f"{step.id} has an empty tool call")
            if calls or (model and number == len(step.turns)):
                turns.append(ModelTurn(model, calls))
            else:
                self.report(f"turn {number} of {step.id} should call a tool")
        if not turns:
            self.report(f"{step.id} has no turn")
        return (replace(step, turns=tuple(turns)),) if turns else ()

    def tool_call(self, call: ToolCall) -> ToolCall:
        steps = cast(ToolSteps, self.block(call.steps, set(), may_stop=False))
        return ToolCall(steps[len(call.approval) :], steps[: len(call.approval)])

    def task(self, step: Task, visible: _Visible) -> Task:
        reads = tuple(ref for ref in step.reads if self.ref(step.id, ref, visible))
        if isinstance(step.output, Ref) and step.output not in reads:
            self.report(f"{step.id} outputs a value that it does not read")
            return Task(step.id, reads, points=step.points)
        return replace(step, reads=reads)

    def branch(self, step: If, visible: _Visible, may_stop: bool) -> Block:
        if not self.ref(step.id, step.condition.ref, visible):
            return self.block(step.then, visible, may_stop=may_stop)
        return (step.with_blocks([self.block(arm, set(visible), may_stop=may_stop) for arm in step.blocks]),)

    def loop(self, step: ForEach | Repeat, visible: _Visible) -> Block:
        inner = visible | {Ref("index", step.id)}
        if isinstance(step, ForEach):
            inner.add(Ref("item", step.id))
        body = self.body(step.id, step.body, inner, may_stop=isinstance(step, Repeat) or not step.concurrent)
        if not body:
            return ()
        result = step.result if may_skip_result(replace(step, body=body)) else self.ref(step.id, step.result, inner)
        if isinstance(step, Repeat):
            until = step.until if step.until and self.ref(step.id, step.until.ref, inner) else None
            step = replace(step, body=body, result=result, until=until)
        else:
            items = self.value(step.id, step.items, visible, Const(["a", "b"]))
            step = replace(step, body=body, result=result, items=items, collect=step.collect and bool(result))
        if result:
            visible.add(Ref("output", step.id))
        return (step,)

    def parallel(self, step: Parallel, visible: _Visible) -> Block:
        scopes = [set(visible) for _ in step.branches]
        mended = (
            self.body(step.id, arm, scope, may_stop=False) for arm, scope in zip(step.branches, scopes, strict=True)
        )
        branches = [branch for branch in mended if branch]
        visible.update(*scopes)
        if len(branches) < 2:
            self.report(f"{step.id} has fewer than two branches")
            return branches[0] if branches else ()
        return (step.with_blocks(branches),)

    def call(self, step: Call, visible: _Visible) -> Block:
        called = self.callable.get(step.workflow)
        if called is None:
            self.report(f"{step.id} calls {step.workflow}, which is not a sub-workflow listed before it")
            return ()
        mended = replace(step, input=self.value(step.id, step.input, visible, Const("in")))
        if called.result:
            visible.add(Ref("output", step.id))
        return (mended,)
