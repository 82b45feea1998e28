"""Puts a whole program together."""

from collections.abc import Iterable
from dataclasses import dataclass

from loopcheck.adapters.langgraph.approvals import Approval
from loopcheck.adapters.langgraph.compiler import helpers
from loopcheck.adapters.langgraph.compiler.graph import GraphCompiler
from loopcheck.adapters.langgraph.compiler.program import ProgramDraft
from loopcheck.adapters.langgraph.compiler.scope import Surroundings, channel
from loopcheck.adapters.langgraph.compiler.state import SHARED, state_classes
from loopcheck.adapters.langgraph.compiler.syntax import commas, constant, indent, paragraphs
from loopcheck.adapters.langgraph.compiler.typed import carrier_source
from loopcheck.adapters.langgraph.labels import Label, LabelParts, Labels
from loopcheck_strategies.analysis import forks
from loopcheck_strategies.case import Options
from loopcheck_strategies.values import Json
from loopcheck_strategies.workflow import Parallel, Subworkflow, Workflow


@dataclass(frozen=True)
class GraphSource:
    """Source that defines `graph`. Whoever runs it provides `saver`, `work` and the other hooks that it names."""

    declarations: list[str]
    definitions: list[str]
    """What a new engine object needs afresh."""
    names: set[str]
    """Every name that the source uses."""
    inputs: dict[str, Json]
    """What starts a run."""
    labels: Labels
    options: Options
    has_subgraphs: bool
    keeps_record: bool
    approvals: dict[str, Approval]
    """Those that the middleware raises, by the ask's id."""

    @property
    def forks(self) -> bool:
        return any(map(forks, self.labels.steps.values()))

    def resume_value(self, label: Label, answer: Json) -> Json:
        approval = self.approvals.get(LabelParts.of(label).step)
        return approval.decision(label, answer) if approval else answer

    def validates(self, labels: Iterable[Label]) -> bool:
        """Whether all these asks refuse the invalid answer."""
        steps = {LabelParts.of(label).step for label in labels}
        return self.options["asking"] == "validated" and steps.isdisjoint(self.approvals)

    @property
    def streams_record(self) -> bool:
        """Whether the record's entries are read from the nodes' updates. A client's own updates are not streamed."""
        return self.options["method"] in ("stream-updates", "events") and self.options["asking"] != "with-update"

    @property
    def as_function(self) -> str:
        body = paragraphs([*self.definitions, "return graph"], gap=1).replace("\n\n\n", "\n\n")
        return "\n".join(["def build(saver):", *indent(body.split("\n"))])


def compile_workflow(
    workflow: Workflow,
    options: Options,
    *,
    record_is_read: bool = True,
    reports_conditions: bool = False,
    saver: str = "saver",
) -> GraphSource:
    """Unless the record is read, the ledger is left out where no option needs it."""
    program = ProgramDraft(workflow, options, record_is_read=record_is_read, reports_conditions=reports_conditions)
    for called in workflow.subworkflows:
        _define_subworkflow(program, called)
    _define_main(program, f"checkpointer={saver}")
    inputs = {f"{name}_variable": start for name, start in workflow.variables.items()}
    if program.output_schemas and any(isinstance(step, Parallel) for step in workflow.steps()):
        inputs[SHARED] = "input"
    text = "\n".join([*program.definitions.values(), constant(list(inputs))])
    names = helpers.names_in(text)
    classes = state_classes(program, text) if "State" in names else []
    classes[:0] = [carrier_source(options)] if program.wrapped else []
    stateful = helpers.used(helpers.STATEFUL, names)
    names |= helpers.names_in("\n".join([*classes, *stateful]))
    declarations, definitions = [*helpers.used(helpers.STATELESS, names), *classes], program.definitions.values()
    has_subgraphs = program.has_subgraphs or bool(workflow.subworkflows)
    return GraphSource(
        declarations,
        [*stateful, *definitions],
        names,
        inputs,
        program.labels,
        options,
        has_subgraphs,
        program.keeps_record,
        program.approvals,
    )


def _define_subworkflow(program: ProgramDraft, called: Subworkflow) -> None:
    compiler = GraphCompiler(program, called.name)
    if program.options["api"] == "functional" and not program.graphs_in_entrypoint:
        outputs, decorator = [channel(called.result)] if called.result else [], f"@entrypoint({program.cache})"
        compiler.functional.function(called.name, called.body, program.in_a_call, outputs, decorator)
    else:
        compiler.wiring.finish(compiler.block(called.body, program.in_a_call, "END"))


def _define_main(program: ProgramDraft, saver: str) -> None:
    compiler, body = GraphCompiler(program, "graph"), program.workflow.body
    if program.options["api"] == "functional":
        lines = compiler.functional.block(body, Surroundings(function="graph", wrapped=program.wrapped))
        compiler.functional.define("graph", lines, "{}", f"@entrypoint({commas(saver, program.cache)})")
    else:
        compiler.wiring.finish(compiler.block(body, Surroundings(wrapped=program.wrapped), "END"), settings=saver)
