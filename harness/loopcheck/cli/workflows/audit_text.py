"""An audit's result in words."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Final

from loopcheck.cli.workflows.file import WorkflowFile
from loopcheck.cli.workflows.screen import Names, node_name, quoted, show, show_caveats, stand_ins
from loopcheck.text import counted
from loopcheck_engine import Node
from loopcheck_engine.audit import Audit, Divergence, Explored
from loopcheck_engine.audit.candidates import ServiceResult
from loopcheck_engine.audit.sides import Effect, Message
from loopcheck_engine.faults import FASTGPT_DEFECTS
from loopcheck_engine.program import ASK_KINDS, CALL_KINDS

_CAUSE_AND_WAY_ROUND: Final = {
    "F1": (
        'A pause loses node outputs that are 0, "", false or null.',
        "Copy the value into a chat variable before the pause, and read the variable after it.",
    ),
    "F2": ("Of two asks that are open at once, one is dropped.", "Put the asks one after the other."),
    "F3": (
        "A node fed by an ask and by another branch can run before the answer. It is a race, so it may not show.",
        "Put the other branch before or after the ask.",
    ),
    "F4": (
        "A resumed loop reads its input array again, with the changes made since.",
        "Loop over a copy that the body does not change.",
    ),
    "F5": (
        "A back edge into a loop that has just resumed replays that resume, with the old answer.",
        "Put an ask on the way back, so that the loop is entered in a new request.",
    ),
    "F6": (
        "The visits to an ask through a back edge share one detail row. Only the record is affected.",
        "Use a conditional loop instead of the back edge.",
    ),
    "F7": (
        "Writes made before a pause survive a later failure of that iteration. FastGPT does this deliberately.",
        "Write the variable after the iteration's last ask.",
    ),
    "F8": (
        "A resumed child app starts from fresh variables, and its answerText has only the last request's replies.",
        "Ask in the parent app, or write variables and replies after the child's last ask.",
    ),
    "F9": (
        "If the last iteration of a loop that paused gives no output, the loop keeps an earlier iteration's.",
        "Give the output a value in every iteration, or pass it through a chat variable.",
    ),
    "F10": (
        "A variable that was set from a missing value is null after a pause.",
        "Test the variable with isEmpty, which holds for both, or set it only from a node that has run.",
    ),
}
_DOES: Final = {
    "reply": "replies {quoted} at {name}",
    "ask": "asks {name}: {quoted}",
    "service": "calls {name} with {content}",
    "output": "returns {content} at {name}",
    "error": "fails at {name} with {quoted}",
    "variable": "ends with {subject} = {content}",
    "row": "records a run of {name}",
}
_MAX_EFFECTS: Final = 5


def show_no_pause(file: WorkflowFile) -> None:
    show(f"{file.path} never pauses: it has no form or select, so no resume defect can affect it.", "green")
    _show_absent_apps(file)


def show_audit(file: WorkflowFile, audit: Audit) -> None:
    show_caveats(file.program)
    for finding in audit.findings:
        _show_finding(file, finding)
    coverage = audit.coverage
    if audit.findings:
        defects = ", ".join(defect for finding in audit.findings for defect in finding.defects)
        show(f"AFFECTED: FastGPT 4.16 changes this workflow's result ({defects}).", "red", bold=True)
        return
    _show_blind_spots(file, coverage)
    if not coverage.asks:
        show("No difference found: the workflow never pauses in the conversations tried.", "yellow", bold=True)
    else:
        extent = "all conversations" if coverage.complete else "a sample of the conversations"
        show(f"No difference found in {extent} of the generated answers.", "green", bold=True)
        show(f"Tried {counted(coverage.requests, 'message')}, up to {coverage.longest:,} in one conversation.")


def _show_finding(file: WorkflowFile, finding: Divergence) -> None:
    names = Names(file.program)
    defects = " with ".join(f"{defect} ({FASTGPT_DEFECTS[defect]})" for defect in finding.defects)
    show(f"{defects} at node {names.of(finding.node)}", "red", bold=True)
    lines = [_CAUSE_AND_WAY_ROUND[defect][0] for defect in finding.defects]
    lines += [f"Lost here: {place} = {quoted(value)}" for place, value in finding.lost.items()]
    if finding.hidden_by:
        lines.append("This is with the defects above switched off, since they may hide it.")
    lines += ["", *(line for number, sent in enumerate(finding.messages, 1) for line in _sent(number, sent, names)), ""]
    right, wrong = _effects("A correct engine", finding.right, names), _effects("FastGPT 4.16", finding.wrong, names)
    lines += right + wrong if finding.right else wrong + right
    lines += ["", *(f"Way round: {_CAUSE_AND_WAY_ROUND[defect][1]}" for defect in finding.defects)]
    if not any(message.results for message in finding.messages):
        lines.append(f"See it:    {_play_command(file, finding)}")
    show("\n".join(line and f"  {line}" for line in lines) + "\n")


def _sent(number: int, message: Message, names: Names) -> Iterator[str]:
    if message.answers:
        yield f"{number}. Answer {names.of_ask(message.answers)} with {message.text}"
    else:
        variables = f" and the variables {quoted(message.variables)}" if message.variables else ""
        yield f"{number}. Start with {quoted(message.text)}{variables}"
    for node, result in message.results.items():
        yield f"   where {node_name(node.id, node.name)} {_gives(result)}"


def _gives(result: ServiceResult) -> str:
    if result is None:
        return "fails"
    return f"takes its branch {quoted(result.branch)}" if result.branch else f"gives {quoted(dict(result.outputs))}"


def _effects(engine: str, effects: Sequence[Effect], names: Names) -> list[str]:
    deeds = [
        _DOES[aspect].format(subject=subject, name=names.of(subject), content=content, quoted=quoted(content))
        for aspect, subject, content, _ in effects[:_MAX_EFFECTS]
    ]
    if len(effects) > _MAX_EFFECTS:
        deeds.append(f"and {len(effects) - _MAX_EFFECTS:,} more")
    return [
        f"{'' if number else engine:<18}{deed}" for number, deed in enumerate(deeds or ["does not, at this message"])
    ]


def _play_command(file: WorkflowFile, finding: Divergence) -> str:
    words = ["loopcheck", "play", str(file.path)]
    for fault in [FASTGPT_DEFECTS[defect] for defect in finding.defects] if finding.hidden_by else ["fastgpt-4.16"]:
        words += ["--fault", fault]
    for key, value in finding.messages[0].variables.items():
        words += ["--var", f"{key}={value if isinstance(value, str) else quoted(value)}"]
    for message in finding.messages:
        words += ["--say", message.text]
    return shlex.join(words)


def _show_blind_spots(file: WorkflowFile, coverage: Explored) -> None:
    unreached = [node for node in file.program.nodes() if node.kind in ASK_KINDS and node not in coverage.asks]
    _note("No conversation reached these asks (--var sets a variable that they may depend on)", unreached)
    unpausable = [
        node for node, ask in coverage.asks.items() if any(step.kind == "parallelRunInteractive" for step in ask.via)
    ]
    _note("FastGPT cannot pause inside a parallelRun, and fails the item that reaches these asks", unpausable)
    _show_absent_apps(file)


def _show_absent_apps(file: WorkflowFile) -> None:
    absent = [node for node in stand_ins(file.program) if node.kind in CALL_KINDS]
    _note("Not audited, because the file does not hold the apps that they call", absent)


def _note(text: str, nodes: Sequence[Node]) -> None:
    if nodes:
        show(f"{text}: {', '.join(node_name(node.id, node.name) for node in nodes)}.", "yellow")
