"""Compiles a workflow to JavaScript that builds it from Mastra's own constructs. docs/engines/mastra.md has the map."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias, assert_never

from loopcheck.adapters.mastra.addresses import concurrent_asks
from loopcheck.adapters.mastra.agent import AgentDefinitions
from loopcheck.adapters.mastra.dates import dated_outputs
from loopcheck.adapters.mastra.dialect import MastraDialect, callback, step_definition
from loopcheck.adapters.mastra.javascript import array_of, literal, member, object_of
from loopcheck.adapters.mastra.leaves import Leaf, LeafStyle, assignments, leaf_step, outputs_of
from loopcheck.adapters.mastra.scope import CALLER_LANE, INPUT, MastraScope, Shape, unpack
from loopcheck.errors import AdapterError
from loopcheck_strategies import workflow as tree
from loopcheck_strategies.analysis import added_to_lane, contains, refs_read, visible_outputs
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Block, Call, ForEach, If, Parallel, Ref, Repeat, Step, Subworkflow, Workflow

Chain: TypeAlias = list[str]
"""The method calls that make one Mastra workflow."""


def compile_workflow(workflow: Workflow, dialect: MastraDialect, *, checks_input: bool = True) -> str:
    """Statements that define `main` and any `agents`. They report through `task` and `compareInputs`."""
    if dialect.chose("address", "label"):
        labelled = frozenset(step.id for step in workflow.steps())
    else:
        labelled = frozenset(ask.step for ask in concurrent_asks(workflow) if ask.for_each_index is None)
    dated = dated_outputs(workflow) if dialect.chose("carrier", "dates") else frozenset()
    compiler = _ChainCompiler(workflow, dialect, LeafStyle(labelled, checks_input, dated))
    compiler.workflow("main", workflow.body, MastraScope(dialect))
    agents = AgentDefinitions(dialect)
    for step in workflow.steps():
        if isinstance(step, tree.Agent):
            agents.add(step)
    return "\n".join([*agents.lines(), *compiler.lines])


class _ChainCompiler:
    def __init__(self, workflow: Workflow, dialect: MastraDialect, style: LeafStyle) -> None:
        self.lines = ["const schemas = { inputSchema: z.any(), outputSchema: z.any() };"]
        self._settings = "...schemas"
        if options := dialect.workflow_options:
            self.lines.append(f"const options = {object_of(options)};")
            self._settings += ", options"
        self._dialect = dialect
        self._style = style
        self._called_by = workflow.called_by
        self._defined: set[str] = set()
        self._reads = Counter(ref for step in workflow.steps() for ref in step.refs)
        self._reads.update(sub.result for sub in workflow.subworkflows if sub.result)

    def workflow(
        self, name: str, block: Block, scope: MastraScope, output: Shape = (), opening: Iterable[str] = ()
    ) -> str:
        """Define a workflow whose output has the given shape, and return its id."""
        name, chain = scope.prefix + name, list(opening)
        for step in block:
            scope = self._entry(step, chain, scope)
        if not chain or (output and scope.incoming != unpack(output, INPUT)):
            self._hand_over(chain, f"{name}_out", scope.pack(output))
        creation = f"const {name} = createWorkflow({{ id: {literal(name)}, {self._settings} }})"
        self.lines.append("\n".join([creation, *chain, ".commit();"]).replace("\n", "\n  "))
        return name

    def _entry(self, step: Step, chain: Chain, scope: MastraScope) -> MastraScope:
        match step:
            case (
                tree.Task()
                | tree.Ask()
                | tree.Interview()
                | tree.Reply()
                | tree.Set()
                | tree.Stop()
                | tree.Fail()
                | tree.Agent()
            ):
                name = self._leaf(step, scope)
                chain.append(f".then({name})")
                return scope.after(name, outputs_of(step))
            case If():
                return self._if(step, chain, scope)
            case Parallel():
                return self._parallel(step, chain, scope)
            case ForEach():
                return self._for_each(step, chain, scope)
            case Repeat():
                return self._repeat(step, chain, scope)
            case Call():
                return self._call(step, chain, scope)
            case tree.Attempt():
                raise AdapterError(f"Mastra has no construct for the {step.kind} step {step.id}")
            case _:
                assert_never(step)

    def _if(self, step: If, chain: Chain, scope: MastraScope) -> MastraScope:
        sides = {"then": step.then, "otherwise": step.otherwise}
        blocks = {f"{step.id}_{side}": block for side, block in sides.items() if block}
        if not blocks:
            return scope
        scope, shape = self._fan_out(step, blocks.values(), chain, scope)
        holds = scope.holds(step.condition)
        arms = []
        for name, block in blocks.items():
            condition = holds if block is step.then else f"!({holds})"
            arms.append(array_of([callback(f"return {condition};"), self._arm(name, block, scope, shape)[0]]))
        chain.append(f".branch({array_of(arms)})")
        return scope.after()

    def _parallel(self, step: Parallel, chain: Chain, scope: MastraScope) -> MastraScope:
        scope, shape = self._fan_out(step, step.branches, chain, scope)
        names, values, incoming = [], dict(scope.values), dict[Ref, str]()
        for number, block in enumerate(step.branches, 1):
            read_inside = Counter(refs_read(block))
            read_later = [ref for ref in visible_outputs(block) if self._reads[ref] > read_inside[ref]]
            name, output = self._arm(f"{step.id}_branch{number}", block, scope, shape, read_later)
            names.append(name)
            values |= unpack(output, self._dialect.result_of(name))
            incoming |= unpack(output, f"{INPUT}?.{name}")
        if self._dialect.chose("fan_out", "branch"):
            chain.append(f".branch({array_of(f'[async () => true, {name}]' for name in names)})")
        else:
            chain.append(f".parallel({array_of(names)})")
        return replace(scope, values=values, incoming=incoming)

    def _fan_out(
        self, step: Step, blocks: Iterable[Block], chain: Chain, scope: MastraScope
    ) -> tuple[MastraScope, Shape]:
        """All arms and conditions get the same input, so it carries what any of them needs."""
        nested = tuple(inner for block in blocks if not self._lone_leaf(block) for inner in block)
        shape = _needs(nested, scope, *step.refs) if nested else []
        if not shape:
            return scope, shape
        self._hand_over(chain, f"{scope.prefix}{step.id}_in", scope.pack(shape))
        return replace(scope, incoming=unpack(shape, INPUT)), shape

    def _arm(self, name: str, block: Block, scope: MastraScope, shape: Shape, output: Shape = ()) -> tuple[str, Shape]:
        if leaf := self._lone_leaf(block):
            return self._leaf(leaf, scope), outputs_of(leaf)
        return self.workflow(name, block, scope.inside(shape), output), output

    def _for_each(self, step: ForEach, chain: Chain, scope: MastraScope) -> MastraScope:
        item, index = Ref("item", step.id), Ref("index", step.id)
        own = [item, index] if self._reads[index] else [item]
        output = [step.result] if step.result else []
        inner = replace(scope, lane=scope.lane + added_to_lane(step), in_for_each=True)
        leaf = self._lone_leaf(step.body)
        if leaf and output in ([], outputs_of(leaf)):
            shape, name = own, self._leaf(leaf, replace(inner, incoming=unpack(own, INPUT)))
        else:
            shape = own + _needs(step.body, scope, step.result)
            name = self.workflow(step.id, step.body, inner.inside(shape), output)
        items, before = scope.read(step.items), []
        if len(shape) > 1:
            given = {item: "item", index: "index"}
            if "await " in scope.pack(outer := shape[len(own) :]):  # The callback of `map` cannot await.
                before, given = [f"const outer = {scope.pack(outer)};"], given | unpack(outer, "outer")
            parameters = ", ".join(given[ref] for ref in own)
            items = member(items, f".map(({parameters}) => ({scope.pack(shape, given)}))")
        if items != INPUT:
            self._hand_over(chain, f"{scope.prefix}{step.id}_in", items, *before)
        limit = self._concurrency(step)
        chain.append(f".foreach({name}, {literal({'concurrency': limit})})" if limit > 1 else f".foreach({name})")
        if not step.result:
            return scope.after()
        return _with_loop_result(scope, step, name, "" if step.collect else "?.at?.(-1)")

    def _concurrency(self, step: ForEach) -> int:
        if not (step.concurrent and isinstance(step.items, tree.Const)):
            return 1
        limit = self._dialect.options["concurrency"]
        return len(step.items.value) if limit == "all" else int(limit)

    def _repeat(self, step: Repeat, chain: Chain, scope: MastraScope) -> MastraScope:
        index, flag = Ref("index", step.id), f"{step.id}_stop"
        stops = contains(step.body, tree.Stop)
        inner = replace(scope.declaring(flag), stop_flag=flag)
        if stops:
            chain.append(self._initialise(f"{scope.prefix}{flag}", {flag: False}, inner))
            scope = scope.after()
        ending = [ref for ref in (step.result, step.until and step.until.ref) if ref]
        leaf = self._lone_leaf(step.body)
        if leaf and not self._reads[index] and (not step.result or step.result in outputs_of(leaf)):
            name, shape = self._leaf(leaf, inner.after()), outputs_of(leaf)
        else:
            # Each pass gets the previous one's output. Only conditions see iterationCount, so the index rides along.
            carried = [*_needs(step.body, scope), *ending, *([index] if self._reads[index] else [])]
            shape = list(dict.fromkeys(carried))
            unset = {ref: "null" for ref in shape if ref not in scope.values} | {index: "-1"}
            if shape:
                self._hand_over(chain, f"{scope.prefix}{step.id}_in", scope.pack(shape, unset))
            name = self.workflow(step.id, step.body, _next_pass(inner.inside(shape), index), shape)
        after_pass = replace(inner, incoming=unpack(shape, INPUT))
        reasons = [f"iterationCount >= {step.limit}"]
        reasons += [after_pass.holds(step.until)] if step.until else []
        reasons += [after_pass.read(Ref("variable", flag))] if stops else []
        done = " || ".join(reasons)
        method, condition = ("dowhile", f"!({done})") if self._dialect.chose("loop", "dowhile") else ("dountil", done)
        chain.append(f".{method}({name}, {callback(f'return {condition};')})")
        return _with_loop_result(scope, step, name, unpack(shape, "")[step.result]) if step.result else scope.after()

    def _call(self, step: Call, chain: Chain, scope: MastraScope) -> MastraScope:
        called, name = self._called_by(step), scope.prefix + step.id
        given = {Ref("input", called.name): scope.read(step.input)}
        inner = replace(scope, lane=scope.lane + added_to_lane(step), prefix=f"{name}_")
        # Inside a foreach, a sub-workflow is handed its caller's items by name, so each call gets a copy.
        if not (self._dialect.chose("calls", "copy") or scope.in_for_each):
            given[CALLER_LANE] = inner.lane_list()
            shape = list(given)
            child = self._shared(called, shape, name, chain)
        else:
            shape = [*given, *_needs((), scope)]
            child = self._subworkflow(called, inner.inside(shape))
        if (packed := scope.pack(shape, given)) != INPUT:
            self._hand_over(chain, f"{name}_in", packed)
        chain.append(f".then({child})")
        return scope.after(child, [Ref("output", step.id)] if called.result else [])

    def _shared(self, called: Subworkflow, shape: Shape, call: str, chain: Chain) -> str:
        """One definition for all calls. Ids are unique in a workflow, so a second call from the same one is a clone."""
        if called.name not in self._defined:
            self._defined.add(self._subworkflow(called, MastraScope(self._dialect, lane=(CALLER_LANE,)).inside(shape)))
        if self._dialect.chose("calls", "shared") and f".then({called.name})" not in chain:
            return called.name
        self.lines.append(f"const {call} = cloneWorkflow({called.name}, {{ id: {literal(call)} }});")
        return call

    def _subworkflow(self, called: Subworkflow, scope: MastraScope) -> str:
        scope, opening = scope.declaring(*called.variables), []
        if called.variables:
            opening.append(self._initialise(f"{scope.prefix}{called.name}_variables", called.variables, scope))
            scope = scope.after()
        return self.workflow(called.name, called.body, scope, [called.result] if called.result else [], opening)

    def _lone_leaf(self, block: Block) -> Leaf | None:
        """A block of one plain step needs no nested workflow."""
        direct = self._dialect.chose("lone_step", "direct") and len(block) == 1
        return block[0] if direct and isinstance(block[0], Leaf) else None

    def _leaf(self, step: Leaf, scope: MastraScope) -> str:
        self.lines.append(leaf_step(step, scope, self._style))
        return scope.prefix + step.id

    def _initialise(self, name: str, variables: dict[str, Json], scope: MastraScope) -> str:
        values = {variable: literal(value) for variable, value in variables.items()}
        return self._then(name, callback(*assignments(scope, values)))

    def _hand_over(self, chain: Chain, name: str, value: str, *before: str) -> None:
        """Make `value` the next entry's input."""
        function = callback(*before, f"return {value};")
        chain.append(f".map({function})" if self._dialect.chose("hand_over", "map") else self._then(name, function))

    def _then(self, name: str, execute: str) -> str:
        self.lines.append(step_definition(name, execute))
        return f".then({name})"


def _needs(block: Block, scope: MastraScope, *also: Ref | None) -> list[Ref]:
    """What a nested workflow must be handed. The items of concurrent loops always go along, to make the lane."""
    read = {*also, *(part for part in scope.lane if isinstance(part, Ref)), *refs_read(block)}
    return [ref for ref in scope.values if ref in read and ref.source != "variable"]


def _next_pass(scope: MastraScope, index: Ref) -> MastraScope:
    """The input holds the index of the pass before."""
    if index not in scope.values:
        return scope
    counted = {index: f"({scope.values[index]} + 1)"}
    return replace(scope, values=scope.values | counted, incoming=scope.incoming | counted)


def _with_loop_result(scope: MastraScope, loop: ForEach | Repeat, name: str, accessor: str) -> MastraScope:
    ref, stored = Ref("output", loop.id), member(scope.dialect.result_of(name), accessor)
    return replace(scope, values=scope.values | {ref: stored}, incoming={ref: INPUT + accessor})
