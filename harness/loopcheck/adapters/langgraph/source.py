"""Turns a workflow into the Python source of a LangGraph program."""

from collections.abc import Iterator
from importlib.util import find_spec

from loopcheck.adapters.langgraph.graph import HAS_ERROR_HANDLERS, GraphCompiler
from loopcheck.adapters.langgraph.program import (
    CALLED,
    Program,
    Scope,
    channel,
    indent,
    initial,
    literal,
    settings_of,
)
from loopcheck_strategies.analysis import has_own_stop
from loopcheck_strategies.case import Options
from loopcheck_strategies.workflow import Ask, Call, ForEach, Repeat, Subworkflow, Task, Workflow

_HAS_DELTA_CHANNEL = find_spec("langgraph.channels.delta") is not None
_IMPORTS = {
    "langgraph.channels.delta": ("DeltaChannel",) if _HAS_DELTA_CHANNEL else (),
    "langgraph.errors": ("NodeError",) if HAS_ERROR_HANDLERS else (),
    "langgraph.func": ("entrypoint", "task"),
    "langgraph.graph": ("END", "START", "StateGraph"),
    "langgraph.types": ("CachePolicy", "Send", "interrupt"),
}


def source(workflow: Workflow, options: Options) -> str:
    """Defines `build(work, saver, cache)`, where `work` is what every task calls."""
    program = Program(workflow, options)
    if program.drains:
        program.definitions += ["work = draining(work)", ""]
    if options["asking"] == "retried":
        program.definitions += ["flaky = Flaky()", ""]
    for called in workflow.subworkflows:
        _define_subworkflow(program, called)
    _define_main(program, workflow)
    body = "\n".join(indent([*program.definitions, "return main"]))
    schemas = _schemas(workflow, options) if "StateGraph" in body else ""
    text = f"{schemas}\ndef build(work, saver, cache):\n{body}\n"
    used = {module: ", ".join(name for name in names if name in text) for module, names in _IMPORTS.items()}
    return "".join(f"from {module} import {names}\n" for module, names in used.items() if names) + f"\n{text}"


def _define_subworkflow(program: Program, called: Subworkflow) -> None:
    compiler = GraphCompiler(program, called.name)
    outputs = [channel(called.result)] if called.result else []
    if program.options["api"] == "functional" and not program.graphs_in_entrypoint:
        compiler.functional.function(called.name, called.body, CALLED, outputs, f"@entrypoint({program.cache})")
    else:
        compiler.finish(compiler.block(called.body, CALLED, "END"), outputs)


def _define_main(program: Program, workflow: Workflow) -> None:
    compiler = GraphCompiler(program, "main")
    variables = initial(workflow.variables)
    if program.options["api"] == "functional":
        lines = [f"state = {literal(variables)}", *compiler.functional.block(workflow.body, Scope()), "return {}"]
        program.define("main", lines, "_", f"@entrypoint({settings_of('checkpointer=saver', program.cache)})")
    else:
        first = compiler.block(workflow.body, Scope(), "END")
        compiler.finish(compiler.node("declare", variables, first) if variables else first, (), "checkpointer=saver")


def _schemas(workflow: Workflow, options: Options) -> str:
    """A subgraph's input leaves the lists out, or it would hand its parent's entries back."""
    concurrent = (step for step in workflow.steps() if isinstance(step, ForEach) and step.concurrent and step.result)
    lists = ("ledger", *(f"{step.id}_results" for step in concurrent))
    delta = (
        ", channel=DeltaChannel(extend_by_batch)" if options["extra"] == "delta-channels" and _HAS_DELTA_CHANNEL else ""
    )
    values = list(dict.fromkeys(_channels(workflow)))
    return f"VALUES = {values!r}\nInput, State = schema(*VALUES), schema(*VALUES, lists={lists!r}{delta})\n\n"


def _channels(workflow: Workflow) -> Iterator[str]:
    yield from ("lane", "path", *initial(workflow.variables))
    for called in workflow.subworkflows:
        yield from (f"{called.name}_input", *initial(called.variables))
    for step in workflow.steps():
        if isinstance(step, Task | Ask | Call | ForEach | Repeat):
            yield f"{step.id}_output"
        if isinstance(step, ForEach | Repeat):
            yield f"{step.id}_index"
            if has_own_stop(step):
                yield f"{step.id}_stop"
        if isinstance(step, ForEach):
            yield from (f"{step.id}_item", f"{step.id}_items")
