"""A FastGPT defect that an audit found, in words."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Final

from loopcheck.audit.fastgpt.file import WorkflowFile
from loopcheck.audit.fastgpt.names import Names, quoted
from loopcheck.audit.report import AuditFinding
from loopcheck_engine import Node
from loopcheck_engine.audit import Divergence
from loopcheck_engine.audit.candidates import FILES, ServiceResult
from loopcheck_engine.audit.sides import Effect, Message
from loopcheck_engine.faults import FASTGPT_DEFECTS

TRIAL: Final = "resume on FastGPT 4.16"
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


def title(file: WorkflowFile, divergence: Divergence) -> str:
    defects = " with ".join(f"{defect} ({FASTGPT_DEFECTS[defect]})" for defect in divergence.defects)
    return f"{defects} at node {Names(file.program).of(divergence.node)}"


def finding(file: WorkflowFile, divergence: Divergence) -> AuditFinding:
    names = Names(file.program)
    return AuditFinding(
        ", ".join(divergence.defects),
        title(file, divergence),
        " ".join(_causes(divergence, names)),
        names.of(divergence.node),
        "",
        _conversation(divergence, names),
        " ".join(_CAUSE_AND_WAY_ROUND[defect][1] for defect in divergence.defects),
        "engine",
        [TRIAL],
        [*_outcomes(divergence, names), *_doubts(divergence, names)],
    )


def account(file: WorkflowFile, divergence: Divergence, *, with_ways_round: bool) -> list[str]:
    names = Names(file.program)
    lines = [*_causes(divergence, names), "", *_conversation(divergence, names), "", *_outcomes(divergence, names), ""]
    lines += _doubts(divergence, names)
    if with_ways_round:
        lines += [f"Way round: {_CAUSE_AND_WAY_ROUND[defect][1]}" for defect in divergence.defects]
    if not any(message.results for message in divergence.messages):
        lines.append(f"See it:    {_play_command(file, divergence)}")
    return lines


def guesses(divergence: Divergence) -> list[tuple[Node, str]]:
    """The stand-ins' outputs that had to take a particular value."""
    results = [pair for message in divergence.messages for pair in message.results.items()]
    return list(dict.fromkeys((node, key) for node, result in results if result for key in result.outputs))


def _doubts(divergence: Divergence, names: Names) -> list[str]:
    return [
        f"This rests on a guess at what {names.of(node.id)} gives. To set it: "
        + shlex.join(["--output", f"{names.of(node.id)}.{key}=VALUE"])
        for node, key in guesses(divergence)
    ]


def _causes(divergence: Divergence, names: Names) -> list[str]:
    lines = [_CAUSE_AND_WAY_ROUND[defect][0] for defect in divergence.defects]
    lines += [f"Lost here: {names.of_output(place)} = {quoted(value)}" for place, value in divergence.lost.items()]
    if divergence.hidden_by:
        lines.append("This is with the defects above switched off, since they may hide it.")
    return lines


def _conversation(divergence: Divergence, names: Names) -> list[str]:
    return [line for number, sent in enumerate(divergence.messages, 1) for line in _sent(number, sent, names)]


def _outcomes(divergence: Divergence, names: Names) -> list[str]:
    right = _effects("A correct engine", divergence.right, names)
    wrong = _effects("FastGPT 4.16", divergence.wrong, names)
    return right + wrong if divergence.right else wrong + right


def _sent(number: int, message: Message, names: Names) -> Iterator[str]:
    if message.answers:
        yield f"{number}. Answer {names.of_ask(message.answers)} with {message.text}"
    else:
        labelled = {names.of_variable(key): value for key, value in message.variables.items() if key != FILES}
        variables = f" and the variables {quoted(labelled)}" if labelled else ""
        attached = " and a file" if FILES in message.variables else ""
        yield f"{number}. Start with {quoted(message.text)}{attached}{variables}"
    for node, result in message.results.items():
        yield f"   where {names.of(node.id)} {_gives(result)}"


def _gives(result: ServiceResult) -> str:
    if result is None:
        return "fails"
    return f"takes its branch {quoted(result.branch)}" if result.branch else f"gives {quoted(dict(result.outputs))}"


def _effects(engine: str, effects: Sequence[Effect], names: Names) -> list[str]:
    deeds = [
        _DOES[aspect].format(
            subject=names.of_variable(subject), name=names.of(subject), content=content, quoted=quoted(content)
        )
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
        text = value if isinstance(value, str) else quoted(value)
        words += ["--file", value[0]] if key == FILES else ["--var", f"{key}={text}"]
    for node in file.program.nodes():
        for key, value in node.known_outputs.items():
            words += ["--output", f"{node.id}.{key}={quoted(value)}"]
    for message in finding.messages:
        words += ["--say", message.text]
    return shlex.join(words)
