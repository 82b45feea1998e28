"""Writes a reproduction as one .mjs file: the compiled workflow, the calls in a straight line, and one assertion."""

from textwrap import wrap
from typing import Final

from loopcheck.adapters.mastra.compiler import compile_workflow
from loopcheck.adapters.mastra.dialect import MastraDialect
from loopcheck.adapters.mastra.export.assertions import MastraCheck, check_of
from loopcheck.adapters.mastra.export.calls import RESULTS, MastraCall, calls_of, helpers
from loopcheck.adapters.mastra.export.layout import WIDTH, laid_out
from loopcheck.adapters.mastra.javascript import block, literal, object_of, used
from loopcheck.contract.claims import Survives
from loopcheck.contract.conversation import Restore
from loopcheck.contract.reproduction import Reproduction
from loopcheck.text import printable
from loopcheck_strategies.analysis import forks
from loopcheck_strategies.workflow import Const, Task

_VARIABLE_NAMES: Final = ("state", "getState", "setState", "updateState", "requestContext")


def standalone_script(reproduction: Reproduction, dialect: MastraDialect, version: str) -> str:
    check = check_of(reproduction, dialect)
    source = compile_workflow(reproduction.workflow, dialect, checks_input=check.compares_inputs)
    keeps_variables = bool(reproduction.workflow.variables or used(_VARIABLE_NAMES, source))
    calls = calls_of(reproduction, dialect, keeps_variables=keeps_variables)
    conversation = _conversation(calls, check, reproduction.claim.run)
    definitions = helpers(dialect)
    paragraphs = [
        "\n".join([*check.setup, *_task(reproduction, check, conversation)]),
        *_booted(source, reproduction, dialect, conversation),
        *(definitions[name] for name in used(definitions, conversation)),
        conversation,
    ]
    body = "\n\n".join(filter(None, paragraphs))
    heading = wrap(
        f"@mastra/core {version}: {printable(reproduction.sentence)}",
        WIDTH - len("// "),
        max_lines=2,
        break_long_words=False,
    )
    opening = [*(f"// {line}" for line in heading), *_imports(body, dialect)]
    return laid_out("\n".join([*opening, "", 'process.env.MASTRA_TELEMETRY_DISABLED = "1";', "", body])) + "\n"


def _imports(body: str, dialect: MastraDialect) -> list[str]:
    modules = {
        "node:timers/promises": ["setImmediate"],
        "@mastra/core/agent": ["Agent"],
        "@mastra/core/mastra": ["Mastra"],
        "@mastra/core/request-context": ["RequestContext"],
        "@mastra/core/storage": ["InMemoryStore"],
        "@mastra/core/tools": ["createTool"],
        "@mastra/core/workflows": ["createWorkflowStateReader"],
        "@mastra/core/workflows/evented": [],
        "zod": ["z"],
    }
    engine = "@mastra/core/workflows" + ("/evented" if dialect.engine == "evented" else "")
    modules[engine][:0] = ["cloneWorkflow", "createStep", "createWorkflow"]
    needed = {module: used(names, body) for module, names in modules.items()}
    lines = [f'import {{ {", ".join(names)} }} from "{module}";' for module, names in needed.items() if names]
    return ['import assert from "node:assert/strict";', *lines]


def _task(reproduction: Reproduction, check: MastraCheck, conversation: str) -> list[str]:
    """Stands in for the probe."""
    steps, claim = list(reproduction.workflow.steps()), reproduction.claim
    outputs = {
        task.id: literal(task.output.value) if isinstance(task.output, Const) else _passed_on(task)
        for task in steps
        if isinstance(task, Task)
    }
    if not outputs:
        return []
    output = next(iter(outputs.values())) if len(set(outputs.values())) == 1 else f"{object_of(outputs)}[id]"
    # Waiting lets siblings run, and lets the timer of a run that never ends fire.
    if any(map(forks, steps)) or (isinstance(claim, Survives) and claim.hangs):
        output = f"setImmediate({output})"
    statements = [*filter(None, [check.in_task]), f"return {output};"]
    if watches := used(["watching"], conversation):
        statements[0] = block("if (watching) {", statements[:1])
    report = [f"{name} = []" for name in used(["saw", "lane"], "\n".join(statements))]
    parameters = f"id, {{ {', '.join(report)} }} = {{}}" if report else "".join(used(["id"], "\n".join(statements)))
    return [*(["let watching = true;"] if watches else []), block(f"function task({parameters}) {{", statements)]


def _passed_on(task: Task) -> str:
    return f"saw[{task.reads.index(task.output)}]"


def _booted(source: str, reproduction: Reproduction, dialect: MastraDialect, conversation: str) -> list[str]:
    """The workflow and its `Mastra`. They go in a function if a restart has to make them anew."""
    restores = any(isinstance(action, Restore) for action in reproduction.plain_conversation())
    named = restores or bool(used(["storage"], conversation))
    parts = ", ".join(["workflows: { main }", *used(["agents"], source)])
    mastra = f"new Mastra({{ {parts}, storage{'' if named else ': new InMemoryStore()'}, logger: false }});"
    statements = [source, mastra]
    if dialect.engine == "evented":
        start = "startWorkers" if "startWorkers" in dialect.api else "startEventEngine"
        statements = [source, f"const mastra = {mastra}", f"await mastra.{start}();"]
    if not restores:
        statements[1:1] = ["const storage = new InMemoryStore();"] if named else []
        return ["\n".join(statements)]
    # A workflow has a `then` method, so an async function cannot return it bare.
    keyword, value, wait = ("async ", "{ main }", "await ") if dialect.engine == "evented" else ("", "main", "")
    boot = block(f"{keyword}function boot(storage) {{", [*statements, f"return {value};"])
    return [f"{boot}\nlet storage = new InMemoryStore();\nlet {value} = {wait}boot(storage);"]


def _conversation(calls: list[MastraCall], check: MastraCheck, claimed_run: int) -> str:
    read = used(RESULTS, "\n".join([*(call.promise for call in calls), *check.after]))
    lines: list[str] = []
    declared: set[str] = set()
    watching = True
    for call in calls:
        lines += call.before
        if check.in_task and watching != (call.run == claimed_run):
            watching = not watching
            lines.append(f"watching = {literal(watching)};")
        if call is calls[-1]:
            lines += check.before_last
            if check.around_last:
                lines.append(check.around_last.format(call.promise))
                break
        result = RESULTS[call.run]
        target = "" if result not in read else f"{result} = " if result in declared else f"let {result} = "
        declared.add(result)
        lines.append(f"{target}await {call.promise};")
    return "\n".join([*lines, *check.after])
