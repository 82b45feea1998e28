"""Compiles a workflow to JavaScript that builds it from Mastra's own constructs. docs/engines/mastra.md has the map."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

from loopcheck.adapters.mastra.leaves import Leaf, leaf_step, outputs_of
from loopcheck.adapters.mastra.scope import CALLER_LANE, INPUT, Scope, Shape, literal, result_of, unpack
from loopcheck.errors import AdapterError
from loopcheck_strategies.analysis import added_to_lane, contains, refs_read, visible_outputs
from loopcheck_strategies.case import Options
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import (
    Block,
    Call,
    Const,
    ForEach,
    If,
    Parallel,
    Ref,
    Repeat,
    Step,
    Stop,
    Subworkflow,
    Workflow,
)

Chain: TypeAlias = list[str]
"""The method calls that make one Mastra workflow."""


def compile_workflow(workflow: Workflow, options: Options) -> str:
    """The source of a function `build`, which takes the helpers of runtime.mjs."""
    compiler = _Compiler(workflow, options)
    compiler.workflow("main", workflow.body, Scope())
    body = "\n".join(f"  {line}" for line in compiler.lines)
    return (
        f"function build({{ flow, cloneWorkflow, step, ask, task, result, get, set, z }}) {{\n{body}\n"
        f"  return {{ workflow: main, variables: {literal(workflow.variables)} }};\n}}\n"
    )


class _Compiler:
    def __init__(self, workflow: Workflow, options: Options) -> None:
        self.lines: list[str] = []
        self._options = options
        self._called_by = workflow.called_by
        self._defined: set[str] = set()
        self._reads = Counter(ref for step in workflow.steps() for ref in step.refs)
        self._reads.update(sub.result for sub in workflow.subworkflows if sub.result)

    def workflow(self, name: str, block: Block, scope: Scope, output: Shape = (), opening: Iterable[str] = ()) -> str:
        """Define a workflow whose output has the given shape, and return its id."""
        name, chain = scope.prefix + name, list(opening)
        scope = replace(scope, workflows=(*scope.workflows, name))
        for step in block:
            scope = self._entry(step, chain, scope)
        if not chain or (output and scope.incoming != unpack(output, INPUT)):
            self._hand_over(chain, f"{name}_out", scope.pack(output))
        self.lines += [f"const {name} = flow({literal(name)})", *(f"  {call}" for call in chain), "  .commit();"]
        return name

    def _entry(self, step: Step, chain: Chain, scope: Scope) -> Scope:
        if isinstance(step, Leaf):
            name = self._leaf(step, scope)
            chain.append(f".then({name})")
            return scope.after(name, outputs_of(step))
        match step:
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
        raise AdapterError(f"Mastra has no construct for the {step.kind} step {step.id}")

    def _if(self, step: If, chain: Chain, scope: Scope) -> Scope:
        sides = {"then": step.then, "otherwise": step.otherwise}
        blocks = {f"{step.id}_{side}": block for side, block in sides.items() if block}
        if not blocks:
            return scope
        scope, shape = self._fan_out(step, blocks.values(), chain, scope)
        holds = scope.holds(step.condition)
        arms = []
        for name, block in blocks.items():
            condition = holds if block is step.then else f"!({holds})"
            arms.append(f"[async (c) => {condition}, {self._arm(name, block, scope, shape)[0]}]")
        chain.append(f".branch([{', '.join(arms)}])")
        return scope.after()

    def _parallel(self, step: Parallel, chain: Chain, scope: Scope) -> Scope:
        scope, shape = self._fan_out(step, step.branches, chain, scope)
        names, values, incoming = [], dict(scope.values), dict[Ref, str]()
        for number, block in enumerate(step.branches, 1):
            read_inside = Counter(refs_read(block))
            read_later = [ref for ref in visible_outputs(block) if self._reads[ref] > read_inside[ref]]
            name, output = self._arm(f"{step.id}_branch{number}", block, scope, shape, read_later)
            names.append(name)
            values |= unpack(output, result_of(name))
            incoming |= unpack(output, f"{INPUT}?.{name}")
        if self._options["fan_out"] == "branch":
            chain.append(f".branch([{', '.join(f'[async () => true, {name}]' for name in names)}])")
        else:
            chain.append(f".parallel([{', '.join(names)}])")
        return replace(scope, values=values, incoming=incoming)

    def _fan_out(self, step: Step, blocks: Iterable[Block], chain: Chain, scope: Scope) -> tuple[Scope, Shape]:
        """All arms and conditions get the same input, so it carries what any of them needs."""
        nested = tuple(inner for block in blocks if not self._lone_leaf(block) for inner in block)
        shape = _needs(nested, scope, *step.refs) if nested else []
        if not shape:
            return scope, shape
        self._hand_over(chain, f"{scope.prefix}{step.id}_in", scope.pack(shape))
        return replace(scope, incoming=unpack(shape, INPUT)), shape

    def _arm(self, name: str, block: Block, scope: Scope, shape: Shape, output: Shape = ()) -> tuple[str, Shape]:
        if leaf := self._lone_leaf(block):
            return self._leaf(leaf, scope), outputs_of(leaf)
        return self.workflow(name, block, scope.inside(shape), output), output

    def _for_each(self, step: ForEach, chain: Chain, scope: Scope) -> Scope:
        item, index = Ref("item", step.id), Ref("index", step.id)
        own = [item, index] if self._reads[index] else [item]
        output = [step.result] if step.result else []
        lane = scope.lane + added_to_lane(step)
        inner = replace(scope, lane=lane, for_eaches=(*scope.for_eaches, step))
        leaf = self._lone_leaf(step.body)
        if leaf and output in ([], outputs_of(leaf)):
            shape, name = own, self._leaf(leaf, replace(inner, incoming=unpack(own, INPUT)))
        else:
            shape = own + _needs(step.body, scope, step.result)
            name = self.workflow(step.id, step.body, inner.inside(shape), output)
        items = scope.read(step.items)
        if len(shape) > 1:
            # The callback cannot await, so outer values are read first.
            outer = shape[len(own) :]
            given = {item: "item", index: "index", **unpack(outer, "outer")}
            pack_each = f".map((item, index) => {scope.pack(shape, given)})"
            items = (
                f"((outer, items) => items{pack_each})({scope.pack(outer)}, {items})" if outer else items + pack_each
            )
        if items != INPUT:
            self._hand_over(chain, f"{scope.prefix}{step.id}_in", items)
        chain.append(f".foreach({name}, {{ concurrency: {self._concurrency(step)} }})")
        if not step.result:
            return scope.after()
        return _with_loop_result(scope, step, name, "" if step.collect else "?.at?.(-1)")

    def _concurrency(self, step: ForEach) -> Json:
        if not (step.concurrent and isinstance(step.items, Const)):
            return 1
        limit = self._options["concurrency"]
        return max(len(step.items.value), 1) if limit == "all" else literal(limit)

    def _repeat(self, step: Repeat, chain: Chain, scope: Scope) -> Scope:
        index, flag = Ref("index", step.id), f"{step.id}_stop"
        stops = contains(step.body, Stop)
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
        reasons = [f"c.iterationCount >= {step.limit}"]
        reasons += [after_pass.holds(step.until)] if step.until else []
        reasons += [after_pass.read(Ref("variable", flag))] if stops else []
        done = " || ".join(reasons)
        if self._options["loop"] == "dowhile":
            chain.append(f".dowhile({name}, async (c) => !({done}))")
        else:
            chain.append(f".dountil({name}, async (c) => {done})")
        return _with_loop_result(scope, step, name, unpack(shape, "")[step.result]) if step.result else scope.after()

    def _call(self, step: Call, chain: Chain, scope: Scope) -> Scope:
        called, name = self._called_by(step), scope.prefix + step.id
        given = {Ref("input", called.name): scope.read(step.input)}
        inner = replace(scope, lane=scope.lane + added_to_lane(step), prefix=f"{name}_")
        # Inside a foreach, how an ask is addressed depends on the caller, so each call gets a copy.
        if self._options["calls"] == "shared" and not scope.for_eaches:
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
            self._defined.add(self._subworkflow(called, Scope(lane=(CALLER_LANE,)).inside(shape)))
        if f".then({called.name})" not in chain:
            return called.name
        self.lines.append(f"const {call} = cloneWorkflow({called.name}, {{ id: {literal(call)} }});")
        return call

    def _subworkflow(self, called: Subworkflow, scope: Scope) -> str:
        scope, opening = scope.declaring(*called.variables), []
        if called.variables:
            opening.append(self._initialise(f"{scope.prefix}{called.name}_variables", called.variables, scope))
            scope = scope.after()
        return self.workflow(called.name, called.body, scope, [called.result] if called.result else [], opening)

    def _lone_leaf(self, block: Block) -> Leaf | None:
        """A block of one plain step needs no nested workflow."""
        direct = self._options["lone_step"] == "direct" and len(block) == 1
        return block[0] if direct and isinstance(block[0], Leaf) else None

    def _leaf(self, step: Leaf, scope: Scope) -> str:
        self.lines.append(f"const {scope.prefix}{step.id} = {leaf_step(step, scope)};")
        return scope.prefix + step.id

    def _initialise(self, name: str, variables: dict[str, Json], scope: Scope) -> str:
        members = ", ".join(f"[{scope.state_key(variable)}]: {literal(value)}" for variable, value in variables.items())
        return f".then(step({literal(name)}, async (c) => set(c, {{ {members} }})))"

    def _hand_over(self, chain: Chain, name: str, value: str) -> None:
        """Make `value` the next entry's input."""
        function = f"async (c) => ({value})" if value.startswith("{") else f"async (c) => {value}"
        as_map = self._options["hand_over"] == "map"
        chain.append(f".map({function})" if as_map else f".then(step({literal(name)}, {function}))")


def _needs(block: Block, scope: Scope, *also: Ref | None) -> list[Ref]:
    """What a nested workflow must be handed. The items of concurrent loops always go along, to make the lane."""
    read = {*also, *(part for part in scope.lane if isinstance(part, Ref)), *refs_read(block)}
    return [ref for ref in scope.values if ref in read and ref.source != "variable"]


def _next_pass(scope: Scope, index: Ref) -> Scope:
    """The input holds the index of the pass before."""
    if index not in scope.values:
        return scope
    counted = {index: f"({scope.values[index]} + 1)"}
    return replace(scope, values=scope.values | counted, incoming=scope.incoming | counted)


def _with_loop_result(scope: Scope, loop: ForEach | Repeat, name: str, accessor: str) -> Scope:
    ref = Ref("output", loop.id)
    return replace(scope, values=scope.values | {ref: result_of(name) + accessor}, incoming={ref: INPUT + accessor})
