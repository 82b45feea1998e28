"""Compiles the steps that hold no block. Each becomes one Mastra step."""

from dataclasses import dataclass, replace
from typing import Final, TypeAlias, assert_never

from loopcheck.adapters.mastra.agent import driving
from loopcheck.adapters.mastra.dates import with_date, without_date
from loopcheck.adapters.mastra.dialect import callback, step_definition
from loopcheck.adapters.mastra.javascript import array_of, literal, object_of
from loopcheck.adapters.mastra.scope import INPUT, MastraScope
from loopcheck_strategies.analysis import visible_outputs
from loopcheck_strategies.workflow import Agent, Ask, Fail, Interview, Ref, Reply, Set, Stop, Task, walk

Leaf: TypeAlias = Task | Ask | Interview | Reply | Set | Stop | Fail | Agent

_VARIABLE_GONE: Final = "on resume, the variable that the step wrote before it suspended is gone"
_RETRIES_BACK: Final = "on resume, the step got back the retry that it had used"
_INPUT_CHECK: Final = (
    "const input = JSON.stringify(inputData);",
    "if (resumeData !== undefined) compareInputs(input, suspendData?.input);",
)


@dataclass(frozen=True)
class LeafStyle:
    labelled: frozenset[str]
    """The asks whose answers may come by label."""
    checks_input: bool
    """Whether a resumed step reports its input, and the one that it suspended with. That changes nothing in the run."""
    dated: frozenset[Ref] = frozenset()
    """The task outputs that ride beside a date."""


def outputs_of(leaf: Leaf) -> list[Ref]:
    return list(visible_outputs((leaf,)))


def leaf_step(leaf: Leaf, scope: MastraScope, style: LeafStyle) -> str:
    schemas = []
    if isinstance(leaf, Ask) and leaf.options:
        if scope.dialect.chose("extra", "transformed-input"):
            schemas.append("inputSchema: z.any().transform((input) => [input])")
            # Only the item of a foreach is to be had from nowhere but the input.
            scope = replace(scope, incoming={ref: f"{INPUT}[0]" for ref in scope.incoming if ref not in scope.values})
        schemas.append(f"resumeSchema: z.enum({literal(list(leaf.options))})")
        if scope.dialect.chose("extra", "retried"):
            return _retried(scope.prefix + leaf.id, _statements(leaf, scope, style), schemas)
    return step_definition(scope.prefix + leaf.id, callback(*_statements(leaf, scope, style)), *schemas)


def _retried(name: str, statements: list[str], schemas: list[str]) -> str:
    """The step uses up its one retry before it suspends, so it should have none left on resume."""
    spending = [
        f"if (retryCount === 0 && resumeData !== undefined) {name}_refilled = true;",
        'if (retryCount === 0) throw new Error("try again");',
        f"if ({name}_refilled && resumeData !== undefined) throw new Error({literal(_RETRIES_BACK)});",
    ]
    return f"let {name}_refilled;\n" + step_definition(name, callback(*spending, *statements), *schemas, "retries: 1")


def assignments(scope: MastraScope, values: dict[str, str]) -> list[str]:
    """The body of a step that writes these variables."""
    return [*scope.dialect.write({scope.variable_key(name): value for name, value in values.items()}), "return {};"]


def _statements(leaf: Leaf, scope: MastraScope, style: LeafStyle) -> list[str]:
    match leaf:
        case Task():
            saw = (without_date(scope.read(ref)) if ref in style.dated else scope.read(ref) for ref in leaf.reads)
            report = ({"saw": array_of(saw)} if leaf.reads else {}) | _lane(scope)
            output = f"task({literal(leaf.id)}{', ' + object_of(report) if report else ''})"
            return [f"return {with_date(output) if Ref('output', leaf.id) in style.dated else output};"]
        case Ask() | Interview():
            return [*(_INPUT_CHECK if style.checks_input else ()), *_asking(outputs_of(leaf), scope, style)]
        case Agent():
            return [*(_INPUT_CHECK if style.checks_input else ()), *_agent(leaf, scope, style)]
        case Reply():
            return [f"await writer.write({literal({'reply': leaf.id})});", "return {};"]
        case Set():
            old = f"{scope.read(Ref('variable', leaf.variable))} + " if leaf.add else ""
            return assignments(scope, {leaf.variable: old + scope.read(leaf.value)})
        case Stop():
            return assignments(scope, {scope.stop_flag: "true"})
        case Fail():
            return [f"throw new Error({literal(leaf.id)});"]
        case _:
            assert_never(leaf)


def _asking(asks: list[Ref], scope: MastraScope, style: LeafStyle) -> list[str]:
    """Asks in turn. Earlier answers wait in the suspend payload or in a variable."""
    names, dialect = [ask.name for ask in asks], scope.dialect
    in_variable, several = dialect.chose("ask_memory", "variable"), len(asks) > 1
    payload = {"ask": "ask" if several else literal(names[0])} | _lane(scope)
    payload |= {"answers": "answers"} if several and not in_variable else {}
    suspend = _suspend(payload, names, scope, style)
    placeholder = dialect.chose("after_suspend", "placeholder")
    ending = [f"await {suspend};", 'return "not answered yet";'] if placeholder else [f"return {suspend};"]
    if in_variable or several:
        return [*_collecting(asks, scope), *ending]
    if placeholder:
        return ["if (resumeData !== undefined) return resumeData;", *ending]
    return [f"return resumeData === undefined ? {suspend} : resumeData;"]


def _agent(step: Agent, scope: MastraScope, style: LeafStyle) -> list[str]:
    """The step suspends for as long as its agent does."""
    names = [inner.id for inner in walk((step,)) if isinstance(inner, Ask)]
    suspend = _suspend({"ask": "ask", **_lane(scope), "call": "call"}, names, scope, style)
    return [*driving(step, scope.lane_list(), scope.dialect), f"return {suspend};"]


def _suspend(payload: dict[str, str], asks: list[str], scope: MastraScope, style: LeafStyle) -> str:
    """If there are several asks, the variable `ask` names the one that is due."""
    arguments = [object_of(payload | ({"input": "input"} if style.checks_input else {}))]
    if not style.labelled.isdisjoint(asks):
        label = scope.label(asks[0]).expression
        if len(asks) > 1:
            label = f'[ask, ...{scope.lane_list()}].join("/")' if scope.lane else "ask"
        arguments.append(object_of({"resumeLabel": label}))
    return f"suspend({', '.join(arguments)})"


def _collecting(asks: list[Ref], scope: MastraScope) -> list[str]:
    dialect, key = scope.dialect, scope.label(asks[0].name)
    if dialect.chose("ask_memory", "variable"):
        recall = [
            f"const earlier = resumeData === undefined ? [] : {dialect.read(key)};",
            f"if (!earlier) throw new Error({literal(_VARIABLE_GONE)});",
        ]
        keep = dialect.write({key: "answers"})
    else:
        recall, keep = ["const earlier = suspendData?.answers ?? [];"], []
    output = scope.pack(asks, {ask: f"answers[{at}]" for at, ask in enumerate(asks)})
    return [
        *recall,
        "const answers = resumeData === undefined ? [] : [...earlier, resumeData];",
        f"if (answers.length === {len(asks)}) return {output};",
        *([f"const ask = {literal([ask.name for ask in asks])}[answers.length];"] if len(asks) > 1 else []),
        *keep,
    ]


def _lane(scope: MastraScope) -> dict[str, str]:
    return {"lane": scope.lane_list()} if scope.lane else {}
